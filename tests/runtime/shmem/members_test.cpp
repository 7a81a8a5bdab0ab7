#include "runtime/shmem/members.hpp"

#include <doctest/doctest.h>

#include <random>

namespace berth::runtime::shmem {

TEST_CASE("packed numbers come back whole, in just their bits") {
  std::mt19937 random(2);
  for (const auto& [level, size] : {std::pair(0, 70'000), {1, 65'536}, {2, 256}, {3, 16}}) {
    std::vector<int> numbers(static_cast<std::size_t>(size));
    for (int& number : numbers) number = static_cast<int>(random() % numbers.size());
    numbers.back() = size - 1;
    const PackedNumbers packed(numbers, level);
    CHECK(packed.bytes() * 8 == numbers.size() * (32U >> level));
    CHECK(std::ranges::all_of(numbers,
                              [&, index = 0](int number) mutable { return packed[index++] == number; }));
  }
}

}  // namespace berth::runtime::shmem
