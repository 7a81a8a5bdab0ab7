#include "base/host_pattern.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace berth {
namespace {

// Adds each name that starts with `prefix` and goes on by the pattern. False if the pattern is malformed.
bool add_host_names(const std::string& prefix, std::string_view pattern, std::size_t most,
                    std::vector<std::string>& names) {
  const auto open = pattern.find('[');
  if (open == std::string_view::npos) {
    names.push_back(prefix + std::string(pattern));
    return true;
  }
  const auto close = pattern.find(']', open);
  if (close == std::string_view::npos) return false;
  for (const std::string_view range : split(pattern.substr(open + 1, close - open - 1), ',')) {
    const auto bounds = split(range, '-');
    const auto first = parse_integer(bounds.front());
    const auto last = parse_integer(bounds.back());
    if (!first || !last || *last < *first) return false;
    for (std::int64_t step = 0; step <= *last - *first && names.size() <= most; ++step) {
      const std::string longer =
          fmt::format("{}{}{:0{}}", prefix, pattern.substr(0, open), *first + step, bounds.front().size());
      if (!add_host_names(longer, pattern.substr(close + 1), most, names)) return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::vector<std::string>> expand_host_pattern(std::string_view pattern, std::size_t most) {
  std::vector<std::string> names;
  if (!add_host_names("", pattern, most, names)) return std::nullopt;
  return names;
}

}  // namespace berth
