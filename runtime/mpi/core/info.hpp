#pragma once

#include <mpi.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth::mpi {

// Keys and values, in the order of setting.
struct Info {
  std::vector<std::pair<std::string, std::string>> entries;

  std::optional<std::string_view> get(std::string_view key) const;
  void set(std::string_view key, std::string_view value);
};

// A new object, which the program must free.
MPI_Info handle_for(Info info);

}  // namespace berth::mpi
