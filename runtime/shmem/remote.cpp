#include "runtime/shmem/remote.hpp"

#include <array>

#include "runtime/shmem/pe.hpp"

namespace berth::runtime::shmem {
namespace {

// The operand of an atomic operation, and then the value that it compares with.
using Operands = std::array<std::uint64_t, 2>;

remote::TargetAddress target_of(ProcessId pe) { return {pe, remote::Engine::shared_port}; }

remote::Layout layout_at(std::uintptr_t first, const Strided& shape, std::ptrdiff_t stride) {
  const auto start = static_cast<std::intptr_t>(first);
  if (stride == 1) return {remote::Run{start, shape.bytes()}};
  return {remote::Run{start, shape.element, shape.count, shape.distance(1, stride)}};
}

remote::Update update_for(Offset place, const Atomic& atomic, const Operands& operands, void* old) {
  return {.operation = {static_cast<std::uint32_t>(atomic.op)},
          .target = {remote::Run{static_cast<std::intptr_t>(place), atomic.width}},
          .operand = remote::layout_of(&operands, sizeof operands),
          .result = old != nullptr ? remote::layout_of(old, atomic.width) : remote::Layout(),
          .element_size = atomic.width};
}

}  // namespace

Remote::Remote(remote::Engine& engine, PeMapping own, std::size_t size)
    : engine_(engine),
      own_(own),
      size_(size),
      origin_(engine, [](const std::function<bool()>& met, ProcessId pe) { self().wait_until(met, pe); }),
      target_(engine, *this, remote::Engine::shared_port) {}

void Remote::put(ProcessId pe, Offset to, const std::byte* from, Strided shape, When when) {
  const remote::Layout there = layout_at(to, shape, shape.to_stride);
  const remote::Layout here = layout_at(reinterpret_cast<std::uintptr_t>(from), shape, shape.from_stride);
  when == When::now ? origin_.blocking_put(target_of(pe), there, here)
                    : void(origin_.put(target_of(pe), there, here));
}

void Remote::get(ProcessId pe, std::byte* to, Offset from, Strided shape, When when) {
  const auto request = origin_.get(target_of(pe), layout_at(from, shape, shape.from_stride),
                                   layout_at(reinterpret_cast<std::uintptr_t>(to), shape, shape.to_stride));
  if (when == When::now) origin_.await(pe, request);
}

void Remote::apply(ProcessId pe, Offset place, const Atomic& atomic, void* old, When when) {
  const Operands operands{atomic.operand, atomic.expected};
  const auto request = origin_.update(target_of(pe), update_for(place, atomic, operands, old));
  if (when == When::now) origin_.await(pe, request);
}

void Remote::notify(ProcessId pe, Offset place, const Atomic& atomic) {
  const Operands operands{atomic.operand, atomic.expected};
  origin_.notify(target_of(pe), update_for(place, atomic, operands, nullptr));
}

bool Remote::update(remote::OperationCode operation, remote::Runs runs, std::span<const std::byte> operand,
                    std::byte* old) {
  Operands operands{};
  std::memcpy(&operands, operand.data(), sizeof operands);
  const remote::Run& word = runs.front();
  const Atomic atomic{static_cast<AtomicOp>(operation[0]), static_cast<std::uint8_t>(word.length),
                      operands[0], operands[1]};
  atomic.apply(own_.memory + word.start, old);
  return true;
}

}  // namespace berth::runtime::shmem
