#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>

#include "runtime/shmem/pe.hpp"

// Waiting for, and testing, variables of this PE that others write to.
namespace berth::runtime::shmem {

// Ends the job unless it is a SHMEM_CMP_ constant.
void check_comparison(int comparison);

template <class Value>
Value load_acquire(const Value& variable) {
  return std::atomic_ref(const_cast<Value&>(variable)).load(std::memory_order_acquire);
}

template <class Value>
bool compares(Value value, int comparison, Value other) {
  switch (comparison) {
    case SHMEM_CMP_EQ: return value == other;
    case SHMEM_CMP_NE: return value != other;
    case SHMEM_CMP_GT: return value > other;
    case SHMEM_CMP_GE: return value >= other;
    case SHMEM_CMP_LT: return value < other;
    default: return value <= other;
  }
}

// Returns the value that ended the wait.
template <class Value>
[[gnu::noinline]] Value wait_for(const Value* variable, int comparison, std::type_identity_t<Value> other) {
  check_comparison(comparison);
  Value seen{};
  self().wait_until([&] { return compares(seen = load_acquire(*variable), comparison, other); }, Pe::anyone);
  return seen;
}

std::uint64_t fetch_signal(const std::uint64_t* signal);

enum class WaitMode : bool { test, wait };
// Whether all variables are compared with one value, or each with its own.
enum class Values : bool { one, each };

// The variables of a call such as shmem_wait_until_any or shmem_test_some.
class WaitSet {
 public:
  // `excluded` may be null.
  template <class Value>
  WaitSet(const Value* variables, std::size_t count, const int* excluded, int comparison, const Value* values,
          Values how_many)
      : variables_(variables),
        values_(values),
        count_(count),
        excluded_(excluded),
        comparison_(comparison),
        how_many_(how_many),
        holds_(holds_as<Value>) {
    check_comparison(comparison);
  }

  bool all(WaitMode mode) const;
  // Returns the index of a variable that meets the condition, or SIZE_MAX.
  std::size_t any(WaitMode mode) const;
  // Returns how many indices it has written.
  std::size_t some(WaitMode mode, std::size_t* indices) const;

 private:
  template <class Value>
  static bool holds_as(const WaitSet& set, std::size_t index) {
    return compares(load_acquire(static_cast<const Value*>(set.variables_)[index]), set.comparison_,
                    static_cast<const Value*>(set.values_)[set.how_many_ == Values::each ? index : 0]);
  }

  bool includes(std::size_t index) const { return excluded_ == nullptr || excluded_[index] == 0; }
  bool is_ready(std::size_t index) const { return includes(index) && holds_(*this, index); }
  template <class Condition>
  void wait_or_test(WaitMode mode, Condition met) const;

  const void* variables_;
  const void* values_;
  std::size_t count_;
  const int* excluded_;
  int comparison_;
  Values how_many_;
  bool (*holds_)(const WaitSet&, std::size_t);
};

}  // namespace berth::runtime::shmem
