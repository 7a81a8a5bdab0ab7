#include "runtime/mpi/io/file_hints.hpp"

#include <charconv>
#include <optional>
#include <string>

#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi::io {
namespace {

[[noreturn]] void reject_hint(std::string_view key, std::string_view value, const char* rule) {
  throw Failure(MPI_ERR_INFO_VALUE,
                "the hint " + std::string(key) + " is " + std::string(value) + ", not " + rule);
}

template <class Number>
std::optional<Number> number_in(std::string_view text, int base, Number least, Number most) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc{} && end == text.end() && number >= least && number <= most
             ? std::optional(number)
             : std::nullopt;
}

}  // namespace

FileHints FileHints::updated_by(const Info& info) const {
  FileHints hints = *this;
  for (const auto& [key, value] : info.entries) {
    if (key == "collective_buffering") {
      if (value != "true" && value != "false") reject_hint(key, value, "true or false");
      hints.collective_buffering = value == "true";
    } else if (key == "cb_buffer_size") {
      const auto size = number_in<std::size_t>(value, 10, 1, std::size_t{1} << 31);
      if (!size) reject_hint(key, value, "a number of bytes from 1 to 2147483648");
      hints.cb_buffer_size = *size;
    } else if (key == "file_perm") {
      const auto permissions = number_in<mode_t>(value, 8, 0, 07777);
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
