#pragma once

#include <link.h>

#include <cstddef>
#include <string_view>

namespace berth::runtime {

// Whether Valgrind's Memcheck runs this process. Memcheck does not see what another process or an adapter
// writes to this one's memory, so the transports must deliver data in ways that it can follow.
inline bool under_memcheck() {
  const auto is_memcheck = [](dl_phdr_info* library, std::size_t /*size*/, void* /*unused*/) {
    return std::string_view(library->dlpi_name).find("/vgpreload_memcheck") != std::string_view::npos ? 1 : 0;
  };
  return ::dl_iterate_phdr(is_memcheck, nullptr) != 0;
}

// Zeroes the padding of a structure that is about to be sent. Memcheck would report it as uninitialised in
// the system call.
template <class Value>
void clear_padding([[maybe_unused]] Value& value) {
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&value);
#endif
}

}  // namespace berth::runtime
