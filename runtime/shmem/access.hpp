#pragma once

#include <bit>
#include <type_traits>

#include "runtime/shmem/contexts.hpp"
#include "runtime/shmem/pe.hpp"

// Puts, gets and atomic operations. The inline functions are the fast path, for a correct call whose target
// is on this machine. All other calls, and the messages for wrong ones, are in access.cpp.
namespace berth::runtime::shmem {

// The program's call on whose behalf an access is made.
struct Call {
  const char* name;
  shmem_ctx_t context;
};

// The library makes its own accesses, as in a collective, on the default context.
inline Call inner_call() { return {current_call, SHMEM_CTX_DEFAULT}; }

// A product that overflows becomes SIZE_MAX, which no object is long enough for.
inline std::size_t bytes_in(std::size_t count, std::size_t size) {
  return count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

enum class Direction : bool { read, write };

// Sets `place` to where this process sees the PE's object. Returns false if the PE is on another machine. For
// a write it also returns false if the PE is asleep, because only the slow path wakes it. A PE that falls
// asleep after this test sees the write when its first, short sleep ends (transport/shm/wakeup.hpp).
[[gnu::always_inline]] inline bool find_on_machine(Call call, const void* object, std::size_t length, int pe,
                                                   Direction direction, std::byte*& place) {
  if (call.context != SHMEM_CTX_DEFAULT) pe = number_in_job(call.context, pe);
  Offset offset = 0;
  if (!address_map.has(pe) || !address_map.find(object, length, offset)) [[unlikely]] {
    return false;
  }
  const auto [memory, mailbox] = address_map.mappings[static_cast<unsigned>(pe)];
  if (direction == Direction::read ? memory == nullptr
                                   : mailbox == nullptr || mailbox->sleep.load(std::memory_order_relaxed) ==
                                                               shm::SleepState::until_packet) [[unlikely]] {
    return false;
  }
  place = memory + offset;
  return true;
}

// This is shmem_ptr. It returns null unless the PE is on this machine.
void* pointer_to(const void* object, int pe);
// Ends the job if the bytes are not symmetric.
Offset symmetric_offset(const void* object, std::size_t length);

void put_strided(Call call, void* to, const void* from, const Strided& shape, int pe, When when = When::now);
void get_strided(Call call, void* to, const void* from, const Strided& shape, int pe, When when);
// In these two, `starts` describes the first elements of the blocks, and each block has `length` elements.
void put_blocks(Call call, void* to, const void* from, const Strided& starts, std::size_t length, int pe);
void get_blocks(Call call, void* to, const void* from, const Strided& starts, std::size_t length, int pe);
// The parameters of the slow paths are in the entry points' order, so an entry point can jump straight there.
template <When when>
[[gnu::cold]] void put_slowly(void* to, const void* from, std::size_t length, int pe, Call call);
template <When when>
[[gnu::cold]] void get_slowly(void* to, const void* from, std::size_t length, int pe, Call call);
[[gnu::cold]] void apply_slowly(Call call, const void* object, const Atomic& atomic, int pe, void* old,
                                When when);
void put_signal(Call call, void* to, const void* from, std::size_t length, std::uint64_t* signal,
                std::uint64_t value, int signal_op, int pe);

[[gnu::always_inline]] inline void put(Call call, void* to, const void* from, std::size_t length, int pe,
                                       When when = When::now) {
  std::byte* place = nullptr;
  find_on_machine(call, to, length, pe, Direction::write, place)
      ? copy_once(place, from, length)
      : (when == When::now ? put_slowly<When::now> : put_slowly<When::by_quiet>)(to, from, length, pe, call);
}

[[gnu::always_inline]] inline void get(Call call, void* to, const void* from, std::size_t length, int pe,
                                       When when) {
  std::byte* place = nullptr;
  if (find_on_machine(call, from, length, pe, Direction::read, place)) return copy_once(to, place, length);
  (when == When::now ? get_slowly<When::now> : get_slowly<When::by_quiet>)(to, from, length, pe, call);
}

template <class Value>
[[gnu::always_inline]] inline void put_value(Call call, Value* to, Value value, int pe) {
  put(call, to, &value, sizeof value, pe);
}

template <class Value>
[[gnu::always_inline]] inline Value get_value(Call call, const Value* from, int pe) {
  Value value;
  get(call, &value, from, sizeof value, pe, When::now);
  return value;
}

template <class Value>
using Same = std::type_identity_t<Value>;
template <class Value>
using WordFor = std::conditional_t<sizeof(Value) == 4, std::uint32_t, std::uint64_t>;

template <class Value>
[[gnu::always_inline]] inline Atomic atomic_for(AtomicOp op, Value operand, Value expected) {
  return {op, sizeof(Value), std::bit_cast<WordFor<Value>>(operand), std::bit_cast<WordFor<Value>>(expected)};
}

// An aligned word that starts in symmetric memory also ends there.
template <AtomicOp op>
[[gnu::always_inline]] inline bool find_word(Call call, const void* object, int pe, std::byte*& place) {
  return find_on_machine(call, object, 1, pe, op == AtomicOp::read ? Direction::read : Direction::write,
                         place);
}

template <AtomicOp op, class Value>
[[gnu::always_inline]] inline Value apply_to(std::byte* place, Value operand, Value expected) {
  return std::bit_cast<Value>(
      apply(op, place, std::bit_cast<WordFor<Value>>(operand), std::bit_cast<WordFor<Value>>(expected)));
}

// The old value goes to `old`, which may be null, by the next quiet.
template <AtomicOp op, class Value>
[[gnu::always_inline]] inline void fetch_into(Call call, Same<Value>* old, const Value* object,
                                              Same<Value> operand, int pe, Same<Value> expected = {}) {
  std::byte* place = nullptr;
  if (!find_word<op>(call, object, pe, place))
    return apply_slowly(call, object, atomic_for(op, operand, expected), pe, old, When::by_quiet);
  const Value value = apply_to<op>(place, operand, expected);
  if (old != nullptr) *old = value;
}

template <AtomicOp op, class Value>
[[gnu::cold, gnu::noinline]] Value fetch_slowly(const Value* object, Value operand, int pe, Value expected,
                                                Call call) {
  Value old{};
  apply_slowly(call, object, atomic_for(op, operand, expected), pe, &old, When::now);
  return old;
}

template <AtomicOp op, class Value>
[[gnu::always_inline]] inline Value fetch(Call call, const Value* object, Same<Value> operand, int pe,
                                          Same<Value> expected = {}) {
  std::byte* place = nullptr;
  return find_word<op>(call, object, pe, place) ? apply_to<op>(place, operand, expected)
                                                : fetch_slowly<op>(object, operand, pe, expected, call);
}

template <AtomicOp op, class Value>
[[gnu::always_inline]] inline void update(Call call, Value* object, Same<Value> operand, int pe) {
  fetch_into<op>(call, nullptr, object, operand, pe);
}

inline void fence() {
  if (running_pe != nullptr && self().remote) self().remote->fence();
  std::atomic_thread_fence(std::memory_order_release);
}

// Before a barrier this is as good as quiet(), since the barrier itself orders the accesses on this machine.
inline void complete_remote() {
  if (self().remote) self().remote->quiet();
}

// This completes the accesses of all contexts, since they share one remote::Origin.
void quiet(Call call);

}  // namespace berth::runtime::shmem
