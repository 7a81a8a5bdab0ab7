#include "base/signals.hpp"

#include <csignal>
#include <cstring>

#include "base/text.hpp"

namespace berth {

std::optional<int> signal_number(std::string_view text) {
  std::string name = upper_case(text);
  if (name.starts_with("SIG")) name.erase(0, 3);
  for (int number = 0; number < NSIG; ++number) {
    const char* const known = ::sigabbrev_np(number);
    if (parse_integer(name) == number || (known != nullptr && name == known)) return number;
  }
  return std::nullopt;
}

}  // namespace berth
