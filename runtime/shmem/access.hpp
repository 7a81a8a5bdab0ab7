#pragma once

#include <bit>
#include <type_traits>

#include "runtime/shmem/contexts.hpp"
#include "runtime/shmem/pe.hpp"

// Puts, gets and atomic operations. The inline part serves a correct call on this machine, and the rest all
// others.
namespace berth::runtime::shmem {

struct Call {
  const char* name;
  shmem_ctx_t context;
};

// For the library's own accesses.
inline Call inner_call() { return {current_call, SHMEM_CTX_DEFAULT}; }

// A product that overflows is more than any object has.
inline std::size_t bytes_in(std::size_t count, std::size_t size) {
  return count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

enum class Access : bool { read, write };

// False unless the object is on this machine. A write goes the slow way also to wake a PE that waits for one.
// A PE that falls asleep after this look sees the write when its first, short sleep ends.
[[gnu::always_inline]] inline bool find_nearby(Call call, const void* object, std::size_t length, int pe,
                                               Access access, std::byte*& place) {
  if (call.context != SHMEM_CTX_DEFAULT) pe = number_in_job(call.context, pe);
  Offset offset = 0;
  if (!address_map.has(pe) || !address_map.find(object, length, offset)) [[unlikely]] {
    return false;
  }
  const auto [memory, mailbox] = address_map.neighbours[static_cast<unsigned>(pe)];
  if (access == Access::read ? memory == nullptr
                             : mailbox == nullptr || mailbox->sleep.load(std::memory_order_relaxed) ==
                                                         shm::SleepState::until_packet) [[unlikely]] {
    return false;
  }
  place = memory + offset;
  return true;
}

// Null unless the object is on this machine.
void* pointer_to(const void* object, int pe);
// Ends the job if the bytes are not symmetric.
Offset symmetric_offset(const void* object, std::size_t length);

void put_strided(Call call, void* to, const void* from, const Strided& shape, int pe);
void get_strided(Call call, void* to, const void* from, const Strided& shape, int pe, When when);
// Their order of parameters lets an entry point jump to them, with nothing to save.
[[gnu::cold]] void put_slowly(void* to, const void* from, std::size_t length, int pe, Call call);
template <When when>
[[gnu::cold]] void get_slowly(void* to, const void* from, std::size_t length, int pe, Call call);
[[gnu::cold]] void apply_slowly(Call call, const void* object, const Atomic& atomic, int pe, void* old,
                                When when);
void put_signal(Call call, void* to, const void* from, std::size_t length, std::uint64_t* signal,
                std::uint64_t value, int signal_op, int pe);

[[gnu::always_inline]] inline void put(Call call, void* to, const void* from, std::size_t length, int pe) {
  std::byte* place = nullptr;
  find_nearby(call, to, length, pe, Access::write, place) ? copy(place, from, length)
                                                          : put_slowly(to, from, length, pe, call);
}

[[gnu::always_inline]] inline void get(Call call, void* to, const void* from, std::size_t length, int pe,
                                       When when) {
  std::byte* place = nullptr;
  if (find_nearby(call, from, length, pe, Access::read, place)) return copy(to, place, length);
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
[[gnu::always_inline]] inline Atomic atomic_for(Op op, Value operand, Value expected) {
  return {op, sizeof(Value), std::bit_cast<WordFor<Value>>(operand), std::bit_cast<WordFor<Value>>(expected)};
}

// An aligned word that starts in symmetric memory also ends there.
template <Op op>
[[gnu::always_inline]] inline bool find_word(Call call, const void* object, int pe, std::byte*& place) {
  return find_nearby(call, object, 1, pe, op == Op::read ? Access::read : Access::write, place);
}

template <Op op, class Value>
[[gnu::always_inline]] inline Value apply_to(std::byte* place, Value operand, Value expected) {
  return std::bit_cast<Value>(
      apply(op, place, std::bit_cast<WordFor<Value>>(operand), std::bit_cast<WordFor<Value>>(expected)));
}

// The old value goes to `old`, which may be null, by the next quiet.
template <Op op, class Value>
[[gnu::always_inline]] inline void fetch_into(Call call, Same<Value>* old, const Value* object,
                                              Same<Value> operand, int pe, Same<Value> expected = {}) {
  std::byte* place = nullptr;
  if (!find_word<op>(call, object, pe, place))
    return apply_slowly(call, object, atomic_for(op, operand, expected), pe, old, When::by_quiet);
  const Value value = apply_to<op>(place, operand, expected);
  if (old != nullptr) *old = value;
}

template <Op op, class Value>
[[gnu::cold, gnu::noinline]] Value fetch_slowly(const Value* object, Value operand, int pe, Value expected,
                                                Call call) {
  Value old{};
  apply_slowly(call, object, atomic_for(op, operand, expected), pe, &old, When::now);
  return old;
}

template <Op op, class Value>
[[gnu::always_inline]] inline Value fetch(Call call, const Value* object, Same<Value> operand, int pe,
                                          Same<Value> expected = {}) {
  std::byte* place = nullptr;
  return find_word<op>(call, object, pe, place) ? apply_to<op>(place, operand, expected)
                                                : fetch_slowly<op>(object, operand, pe, expected, call);
}

template <Op op, class Value>
[[gnu::always_inline]] inline void update(Call call, Value* object, Same<Value> operand, int pe) {
  fetch_into<op>(call, nullptr, object, operand, pe);
}

// Packets to one PE keep their order anyway.
inline void fence() { std::atomic_thread_fence(std::memory_order_release); }

// Enough before a barrier, whose own accesses order those on this machine.
inline void complete_remote() {
  if (self().remote) self().remote->quiet();
}

// All contexts share one stream.
void quiet(Call call);

}  // namespace berth::runtime::shmem
