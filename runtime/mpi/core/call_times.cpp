#include "runtime/mpi/core/call_times.hpp"

#include <algorithm>
#include <vector>

namespace berth::runtime::mpi {

std::string CallTimes::to_text(std::size_t room) const {
  constexpr std::size_t room_for_other = 56;
  const auto word_for = [](const std::string& function, const Total& total) {
    return "time:" + function + "=" + std::to_string(total.calls) + "," + std::to_string(total.time.count()) +
           " ";
  };
  std::vector<std::pair<const char*, Total>> totals(totals_.begin(), totals_.end());
  std::ranges::sort(totals, std::greater{}, [](const auto& entry) { return entry.second.time; });
  std::string text;
  Total other;
  for (const auto& [function, total] : totals) {
    const std::string word = word_for(function, total);
    if (other.calls == 0 && text.size() + word.size() + room_for_other <= room) {
      text += word;
    } else {
      other.add(total);
    }
  }
  return other.calls == 0 ? text : text + word_for("other", other);
}

}  // namespace berth::runtime::mpi
