#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/transport/packet.hpp"

namespace berth::runtime::shmem {

// The PEs of a team: evenly spaced ones of the job, or of a list. No split can give any other set, so the
// members need not be stored one by one. The index is the number in the team.
struct PeSet {
  ProcessId operator[](int number) const {
    const int place = start + stride * number;
    return list.empty() ? place : list[static_cast<std::size_t>(place)];
  }

  // Returns the PE's number in the team, or -1 if it is no member.
  int number_of(ProcessId pe) const {
    const auto place =
        list.empty() ? pe : static_cast<int>(std::ranges::lower_bound(list, pe) - list.begin());
    const int number = (place - start) / stride;
    return number >= 0 && number < size && (*this)[number] == pe ? number : -1;
  }

  PeSet part(int first, int step, int count) const {
    return {start + stride * first, count == 1 ? 1 : stride * step, count, list};
  }

  int start = 0;
  int stride = 1;
  int size = 0;
  // The list is in ascending order. If it is empty, `start` and `stride` count the job's PEs.
  std::span<const ProcessId> list;
};

// A number for each member of a team, each below the team's size, in 32, 16, 8 or 4 bits. Those
// widths are the team's levels 0 to 3 (docs/openshmem.md).
class PackedNumbers {
 public:
  static constexpr unsigned bits_at(int level) { return 32U >> level; }
  static constexpr std::int64_t max_size_at(int level) { return std::int64_t{1} << bits_at(level); }

  PackedNumbers() = default;
  PackedNumbers(std::span<const int> numbers, int level)
      : words_((numbers.size() * bits_at(level) + 31) / 32), level_(level) {
    for (std::size_t index = 0; index < numbers.size(); ++index)
      words_[index >> level_] |= static_cast<std::uint32_t>(numbers[index]) << shift_of(index);
  }

  int operator[](int index) const {
    const auto place = static_cast<std::size_t>(index);
    return static_cast<int>(words_[place >> level_] >> shift_of(place) & (max_size_at(level_) - 1));
  }

  int level() const { return level_; }
  std::size_t bytes() const { return words_.capacity() * sizeof(std::uint32_t); }

 private:
  std::size_t shift_of(std::size_t index) const { return index * bits_at(level_) % 32; }

  std::vector<std::uint32_t> words_;
  int level_ = 0;
};

}  // namespace berth::runtime::shmem
