#pragma once

#include <mpi.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth::runtime::mpi {

// An info object: keys and values, in the order in which they were first set.
struct Info {
  std::vector<std::pair<std::string, std::string>> entries;

  std::optional<std::string_view> get(std::string_view key) const;
  void set(std::string_view key, std::string_view value);
  // Returns false if there was no such key.
  bool erase(std::string_view key);
};

// Makes a new object, which the program must free.
MPI_Info handle_for(Info info);

}  // namespace berth::runtime::mpi
