#include "runtime/shmem/waits.hpp"

#include <random>

namespace berth::runtime::shmem {

void check_comparison(int comparison) {
  if (comparison < SHMEM_CMP_EQ || comparison > SHMEM_CMP_LE)
    fail("cmp is " + std::to_string(comparison) + ", which is no SHMEM_CMP_ constant");
}

std::uint64_t fetch_signal(const std::uint64_t* signal) {
  // A program that sees no change is probably polling.
  thread_local std::uint64_t last = 0;
  if (load_acquire(*signal) == last) self().poll_and_yield();
  return last = load_acquire(*signal);
}

template <class Condition>
void WaitSet::wait_or_test(WaitMode mode, Condition met) const {
  std::size_t first = 0;
  while (first < count_ && !includes(first)) ++first;
  if (first == count_) return;
  if (mode == WaitMode::wait) return self().wait_until(met, Pe::anyone);
  if (!met()) self().poll_and_yield();
}

bool WaitSet::all(WaitMode mode) const {
  std::size_t passed = 0;
  const auto all_passed = [&] {
    while (passed < count_ && (!includes(passed) || holds_(*this, passed))) ++passed;
    return passed == count_;
  };
  wait_or_test(mode, all_passed);
  return all_passed();
}

std::size_t WaitSet::any(WaitMode mode) const {
  // The start is random, because repeated calls must eventually return each variable that is ready.
  thread_local std::minstd_rand random;
  const std::size_t start = random();
  std::size_t found = SIZE_MAX;
  wait_or_test(mode, [&] {
    for (std::size_t step = 0; step < count_ && found == SIZE_MAX; ++step) {
      if (const std::size_t index = (start + step) % count_; is_ready(index)) found = index;
    }
    return found != SIZE_MAX;
  });
  return found;
}

std::size_t WaitSet::some(WaitMode mode, std::size_t* indices) const {
  std::size_t found = 0;
  wait_or_test(mode, [&] {
    for (std::size_t index = 0; index < count_; ++index) {
      if (is_ready(index)) indices[found++] = index;
    }
    return found > 0;
  });
  return found;
}

}  // namespace berth::runtime::shmem
