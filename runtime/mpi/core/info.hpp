#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/mpi/common/types.hpp"

namespace berth::runtime::mpi {

// An info object: keys and values, in the order in which they were first set.
struct Info {
  std::vector<std::pair<std::string, std::string>> entries;

  std::optional<std::string_view> get(std::string_view key) const;
  void set(std::string_view key, std::string_view value);
  // Returns false if there was no such key.
  bool erase(std::string_view key);
};

// What MPI_INFO_ENV holds before MPI is initialized.
Info environment_info();

// Returns the value of the hint mpi_minimum_memory_alignment, or that of malloc if it is higher.
std::size_t minimum_alignment(const Info& hints);

// MPI 4.1's hints on the kinds of memory that buffers may be in. The library takes only the host's memory.
inline constexpr std::string_view memory_kinds_key = "mpi_memory_alloc_kinds";
inline constexpr std::string_view asserted_memory_kinds_key = "mpi_assert_memory_alloc_kinds";
// Returns those kinds of a comma list that the library supports, followed by its own two if they are not
// listed.
std::string supported_memory_kinds(std::string_view requested);
// Copies the program's assertion to an object's hints, if the library supports all the kinds that it lists.
void keep_asserted_memory_kinds(const Info& given, Info& kept);

// Makes a new object, which the program must free.
MPI_Info handle_for(Info info);

}  // namespace berth::runtime::mpi
