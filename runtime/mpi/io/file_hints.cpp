#include "runtime/mpi/io/file_hints.hpp"

#include <string>

#include "base/whole_number.hpp"
#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi::io {
namespace {

[[noreturn]] void reject_hint(std::string_view key, std::string_view value, const char* rule) {
  throw Failure(MPI_ERR_INFO_VALUE,
                "the hint " + std::string(key) + " is " + std::string(value) + ", not " + rule);
}

}  // namespace

FileHints FileHints::updated_by(const Info& info) const {
  FileHints hints = *this;
  for (const auto& [key, value] : info.entries) {
    if (key == "collective_buffering") {
      if (value != "true" && value != "false") reject_hint(key, value, "true or false");
      hints.collective_buffering = value == "true";
    } else if (key == "cb_buffer_size") {
      const auto size = whole_number_in<std::size_t>(value, 1, std::size_t{1} << 31);
      if (!size) reject_hint(key, value, "a number of bytes from 1 to 2147483648");
      hints.cb_buffer_size = *size;
    } else if (key == "file_perm") {
      const auto permissions = whole_number_in<mode_t>(value, 0, 07777, 8);
      if (!permissions) reject_hint(key, value, "permissions in octal");
      hints.file_perm = *permissions;
    }
  }
  return hints;
}

Info FileHints::in_use() const {
  return {{{"collective_buffering", collective_buffering ? "true" : "false"},
           {"cb_buffer_size", std::to_string(cb_buffer_size)}}};
}

}  // namespace berth::runtime::mpi::io
