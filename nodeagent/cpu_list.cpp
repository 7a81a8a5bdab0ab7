#include "nodeagent/cpu_list.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "nodeagent/hwloc_bitmap.hpp"

namespace berth {

std::set<int> parse_cpu_list(const std::string& text) {
  // hwloc skips what it cannot read, and would take a huge number at its word.
  const auto is_cpu = [](std::string_view word) {
    return parse_integer(word).value_or(most_cpus) < most_cpus;
  };
  for (const std::string_view range : split(text, ',')) {
    if (!std::ranges::all_of(split(range, '-'), is_cpu)) return {};
  }
  const Bitmap bitmap = new_bitmap();
  return hwloc_bitmap_list_sscanf(bitmap.get(), text.c_str()) == 0 ? cpus_in(bitmap.get()) : std::set<int>{};
}

}  // namespace berth
