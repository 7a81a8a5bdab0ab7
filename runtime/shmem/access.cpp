#include "runtime/shmem/access.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "runtime/shmem/globals.hpp"

namespace berth::runtime::shmem {
namespace {

// Ends the job if there is no such PE.
ProcessId target_of(Call call, int pe) {
  enter(call.name);
  if (call.context == SHMEM_CTX_INVALID)
    fail("the context is SHMEM_CTX_INVALID. A new team allows only as many contexts as its num_contexts");
  const ProcessId target = call.context == SHMEM_CTX_DEFAULT ? pe : number_in_job(call.context, pe);
  if (!address_map.has(target)) {
    fail("there is no PE " + std::to_string(pe) +
         (call.context == SHMEM_CTX_DEFAULT ? " in a job of " + std::to_string(address_map.pes)
                                            : " in the context's team"));
  }
  return target;
}

// The memory from the lowest of strided elements to the highest.
struct StridedSpan {
  StridedSpan(const void* first, const Strided& shape, std::ptrdiff_t stride) {
    const std::size_t step =
        stride < 0 ? -static_cast<std::size_t>(stride) : static_cast<std::size_t>(stride);
    if (__builtin_mul_overflow(shape.count - 1, bytes_in(step, shape.element), &length) ||
        length > PTRDIFF_MAX)
      fail("the elements span more than any memory");
    below_first = stride < 0 ? length : 0;
    start = static_cast<const std::byte*>(first) - below_first;
    length += shape.element;
  }

  Offset offset_of_first() const { return symmetric_offset(start, length) + below_first; }

  const std::byte* start = nullptr;
  std::size_t length = 0;
  std::size_t below_first = 0;
};

// Calls `move(to, from, bytes)` for each block.
template <class Move>
void for_blocks(Call call, void* to, const void* from, const Strided& starts, std::size_t length, Move move) {
  enter(call.name);
  if (std::cmp_less(std::min(starts.to_stride, starts.from_stride), length))
    fail("a stride is less than bsize, which is " + std::to_string(length));
  for (std::size_t block = 0; block < starts.count; ++block) {
    move(static_cast<std::byte*>(to) + starts.distance(block, starts.to_stride),
         static_cast<const std::byte*>(from) + starts.distance(block, starts.from_stride),
         bytes_in(length, starts.element));
  }
}

}  // namespace

Offset symmetric_offset(const void* object, std::size_t length) {
  if (Offset offset = 0; address_map.find(object, length, offset)) return offset;
  std::ostringstream words;
  words << "the " << length << " bytes at " << object
        << " are not symmetric. They must come from shmem_malloc, or be the program's own global or static "
           "variables";
  fail(words.str());
}

void* pointer_to(const void* object, int pe) {
  std::byte* place = nullptr;
  if (!find_on_machine(inner_call(), object, 1, pe, Direction::read, place)) return nullptr;
  return pe == self().number ? const_cast<void*>(object) : place;
}

void put_strided(Call call, void* to, const void* from, const Strided& shape, int pe, When when) {
  const ProcessId target = target_of(call, pe);
  if (shape.count == 0) return;
  const Offset offset = StridedSpan(to, shape, shape.to_stride).offset_of_first();
  const auto [memory, mailbox] = address_map.mappings[target];
  if (memory == nullptr)
    return self().remote->put(target, offset, static_cast<const std::byte*>(from), shape, when);
  shape.copy(memory + offset, static_cast<const std::byte*>(from));
  shm::Wakeup::notify(*mailbox);
}

void get_strided(Call call, void* to, const void* from, const Strided& shape, int pe, When when) {
  const ProcessId source = target_of(call, pe);
  if (shape.count == 0) return;
  auto* const destination = static_cast<std::byte*>(to);
  const StridedSpan extent(from, shape, shape.from_stride);
  // Constants are not in symmetric memory, but every PE has the same ones. So this PE's own will do.
  if (!address_map.is_symmetric(extent.start, extent.length) && are_constants(extent.start, extent.length))
    return shape.copy(destination, static_cast<const std::byte*>(from));
  const Offset offset = extent.offset_of_first();
  const std::byte* const memory = address_map.mappings[source].memory;
  memory != nullptr ? shape.copy(destination, memory + offset)
                    : self().remote->get(source, destination, offset, shape, when);
}

void put_blocks(Call call, void* to, const void* from, const Strided& starts, std::size_t length, int pe) {
  for_blocks(call, to, from, starts, length, [&](std::byte* there, const std::byte* here, std::size_t bytes) {
    put(call, there, here, bytes, pe);
  });
}

void get_blocks(Call call, void* to, const void* from, const Strided& starts, std::size_t length, int pe) {
  for_blocks(call, to, from, starts, length, [&](std::byte* here, const std::byte* there, std::size_t bytes) {
    get(call, here, there, bytes, pe, When::by_quiet);
  });
  complete_remote();
}

template <When when>
void put_slowly(void* to, const void* from, std::size_t length, int pe, Call call) {
  put_strided(call, to, from, {1, length, 1, 1}, pe, when);
}
template void put_slowly<When::now>(void*, const void*, std::size_t, int, Call);
template void put_slowly<When::by_quiet>(void*, const void*, std::size_t, int, Call);

template <When when>
void get_slowly(void* to, const void* from, std::size_t length, int pe, Call call) {
  get_strided(call, to, from, {1, length, 1, 1}, pe, when);
}
template void get_slowly<When::now>(void*, const void*, std::size_t, int, Call);
template void get_slowly<When::by_quiet>(void*, const void*, std::size_t, int, Call);

void apply_slowly(Call call, const void* object, const Atomic& atomic, int pe, void* old, When when) {
  const ProcessId target = target_of(call, pe);
  const Offset offset = symmetric_offset(object, atomic.width);
  const auto [memory, mailbox] = address_map.mappings[target];
  if (memory == nullptr) return self().remote->apply(target, offset, atomic, old, when);
  atomic.apply(memory + offset, old);
  shm::Wakeup::notify(*mailbox);
}

void put_signal(Call call, void* to, const void* from, std::size_t length, std::uint64_t* signal,
                std::uint64_t value, int signal_op, int pe) {
  if (signal_op != SHMEM_SIGNAL_SET && signal_op != SHMEM_SIGNAL_ADD) {
    enter(call.name);
    fail("sig_op is " + std::to_string(signal_op) + ", not SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD");
  }
  put(call, to, from, length, pe);
  signal_op == SHMEM_SIGNAL_SET ? update<AtomicOp::write>(call, signal, value, pe)
                                : update<AtomicOp::add>(call, signal, value, pe);
}

void quiet(Call call) {
  enter(call.name);
  complete_remote();
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace berth::runtime::shmem
