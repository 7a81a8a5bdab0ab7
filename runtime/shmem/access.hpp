#pragma once

#include <bit>
#include <type_traits>

#include "runtime/shmem/contexts.hpp"
#include "runtime/shmem/pe.hpp"

// Puts, gets and atomic operations. The inline part serves a correct call on this machine, and the rest all
// others.
namespace berth::shmem {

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

struct Nearby {
  std::byte* bytes = nullptr;
  shm::Mailbox* mailbox = nullptr;

  explicit operator bool() const { return mailbox != nullptr; }
};

[[gnu::always_inline]] inline Nearby nearby(Call call, const void* object, std::size_t length, int pe) {
  if (call.context != SHMEM_CTX_DEFAULT) pe = number_in_job(call.context, pe);
  const Offset offset = address_map.offset_of(object, length);
  if (!address_map.has(pe) || offset == nowhere) [[unlikely]] {
    return {};
  }
  const Neighbour& neighbour = address_map.neighbours[pe];
  if (neighbour.mailbox == nullptr) [[unlikely]] {
    return {};
  }
  return {neighbour.memory + offset, neighbour.mailbox};
}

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
  const Nearby target = nearby(call, to, length, pe);
  if (!target || from == nullptr) return put_slowly(to, from, length, pe, call);
  copy(target.bytes, from, length);
  shm::Endpoint::alert(*target.mailbox);
}

[[gnu::always_inline]] inline void get(Call call, void* to, const void* from, std::size_t length, int pe,
                                       When when) {
  const Nearby source = nearby(call, from, length, pe);
  if (source && to != nullptr) return copy(to, source.bytes, length);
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

// The old value goes to `old`, which may be null.
template <class Value>
[[gnu::always_inline]] inline void fetch_into(Call call, Same<Value>* old, const Value* object, Op op,
                                              Same<Value> operand, int pe, Same<Value> expected = {},
                                              When when = When::by_quiet) {
  const auto operand_bits = std::bit_cast<WordFor<Value>>(operand);
  const auto expected_bits = std::bit_cast<WordFor<Value>>(expected);
  const Nearby target = nearby(call, object, sizeof(Value), pe);
  if (!target)
    return apply_slowly(call, object, {op, sizeof(Value), operand_bits, expected_bits}, pe, old, when);
  const auto bits = apply(op, target.bytes, operand_bits, expected_bits);
  if (old != nullptr) *old = std::bit_cast<Value>(bits);
  if (op != Op::read) shm::Endpoint::alert(*target.mailbox);
}

template <class Value>
[[gnu::always_inline]] inline Value fetch(Call call, const Value* object, Op op, Same<Value> operand, int pe,
                                          Same<Value> expected = {}) {
  Value old;
  fetch_into(call, &old, object, op, operand, pe, expected, When::now);
  return old;
}

template <class Value>
[[gnu::always_inline]] inline void update(Call call, Value* object, Op op, Same<Value> operand, int pe) {
  fetch_into(call, nullptr, object, op, operand, pe);
}

// Packets to one PE keep their order anyway.
inline void fence() { std::atomic_thread_fence(std::memory_order_release); }

// Enough before a barrier, whose own accesses order those on this machine.
inline void complete_remote() {
  if (self().remote) self().remote->quiet();
}

// All contexts share one stream.
void quiet(Call call);

}  // namespace berth::shmem
