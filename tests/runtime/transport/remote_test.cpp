#include <atomic>
#include <memory>
#include <numeric>
#include <thread>

#include "runtime/transport/remote/origin.hpp"
#include "runtime/transport/remote/target.hpp"
#include "tests/runtime/transport/memory_driver.hpp"

namespace berth::runtime::remote {
namespace {

constexpr std::size_t memory_size = 300'000;

// Its atomic operation adds bytes. With a code that is not zero, that waits until the gate is open.
struct Memory final : TargetMemory {
  std::span<std::byte> bytes() const override { return content; }
  bool update(OperationCode operation, Runs runs, std::span<const std::byte> operand,
              std::byte* old) override {
    if (operation[0] != 0 && !is_gate_open) return false;
    is_cut_between_elements = is_cut_between_elements && operand.size() % operation[1] == 0;
    const auto base = reinterpret_cast<std::intptr_t>(content.data());
    Bytes value(operand.size());
    pack(runs, base, value.data());
    if (old != nullptr) std::ranges::copy(value, old);
    std::ranges::transform(value, operand, value.begin(), add);
    unpack(runs, base, value.data());
    return true;
  }
  static std::byte add(std::byte a, std::byte b) {
    return static_cast<std::byte>(std::to_integer<int>(a) + std::to_integer<int>(b));
  }

  mutable Bytes content = Bytes(memory_size);
  std::atomic<bool> is_gate_open = false;
  bool is_cut_between_elements = true;
};

// Only the progress thread serves the target.
struct TwoProcesses {
  struct Process {
    Process(TwoProcesses& both, ProcessId self, RdmaUse use)
        : driver(both.make_driver(self)),
          network(driver, 1, both.secret, self, 2, {.message_size = DriverLimits::least_message_size}),
          engine(network, 2, use, record, [](const NetworkFailure& failure) { FAIL(failure.what()); }) {}

    RankRecord record{};
    SharedDriver driver;
    Network network;
    Engine engine;
  };

  TwoProcesses(unsigned seed, RdmaUse use) : dice(seed), first(*this, 0, use), second(*this, 1, use) {}
  ~TwoProcesses() { first.engine.prepare_to_close(), second.engine.prepare_to_close(); }

  std::unique_ptr<Driver> make_driver(ProcessId process) {
    auto driver = std::make_unique<MemoryDriver>(drivers, dice);
    drivers.at(static_cast<std::size_t>(process)) = driver.get();
    return driver;
  }

  test::Dice dice;
  std::array<MemoryDriver*, 2> drivers{};
  Secret secret = random_value<Secret>();
  Process first;
  Process second;
  Memory memory;
  Target target{second.engine, memory};
  TargetAddress address{1, target.port()};
  Origin origin{first.engine, [this](const std::function<bool()>& met, ProcessId /*awaited*/) {
                  while (!met()) {
                    if (!first.engine.poll()) std::this_thread::yield();
                  }
                }};
};

// A layout, and the offset of each byte of its packed form.
struct Places {  // NOLINT(bugprone-exception-escape): a small_vector's move allocates nothing.
  Layout layout;
  std::vector<std::size_t> offsets;
};

// It is one block, evenly spaced blocks, or uneven ones. They lie within twice their size and 1,000 bytes.
Places random_places(std::size_t size, test::Dice& dice) {
  const int shape = dice.between(0, 2);
  const int even_length = dice.between(2, 50);
  Places places;
  for (auto start = static_cast<std::size_t>(dice.between(0, 900)); places.offsets.size() < size;) {
    const auto wanted = static_cast<std::size_t>(shape == 1 ? even_length : dice.between(2, 90));
    const std::size_t length = std::min(shape == 0 ? size : wanted, size - places.offsets.size());
    append(places.layout, static_cast<std::intptr_t>(start), length);
    for (std::size_t index = 0; index < length; ++index) places.offsets.push_back(start + index);
    start += length + static_cast<std::size_t>(shape == 1 ? 2 : dice.between(0, 2));
  }
  return places;
}

Layout within(const Bytes& buffer, Layout layout) {
  for (Run& run : layout) run.start += reinterpret_cast<std::intptr_t>(buffer.data());
  return layout;
}

Bytes picked(const Bytes& buffer, const Places& places) {
  Bytes bytes;
  for (const std::size_t offset : places.offsets) bytes.push_back(buffer[offset]);
  return bytes;
}

// Makes random accesses with fences between them, and the same changes to a model of the target's memory.
void compare_with_model(TwoProcesses& processes, test::Dice& dice) {
  constexpr std::size_t element = 12;
  Origin& origin = processes.origin;
  Bytes model(memory_size);
  for (int step = 0; step < 12; ++step) {
    const std::size_t size =
        element * static_cast<std::size_t>(dice.one_in(2) ? dice.between(1, 40) : dice.between(5000, 12'000));
    const Places there = random_places(size, dice);
    const Places here = dice.one_in(2) ? there : random_places(size, dice);
    Bytes local(2 * size + 1000);
    std::ranges::generate(
        local, [value = step]() mutable { return static_cast<std::byte>(value = (value + 1) % 251); });
    const Bytes given = picked(local, here);
    const Bytes before = picked(model, there);
    const int action = dice.between(0, 2);
    if (action == 0) {
      const RequestNumber request = origin.put(processes.address, there.layout, within(local, here.layout));
      origin.fence_all();
      CHECK(origin.is_complete(1, request));
    } else if (action == 1) {
      origin.await(1, origin.get(processes.address, there.layout, within(local, here.layout)));
      CHECK(picked(local, here) == before);
      continue;
    } else {
      const Bytes old(dice.one_in(2) ? size : 0);
      origin.await(1, origin.update(processes.address, {{0, element},
                                                        there.layout,
                                                        within(local, here.layout),
                                                        old.empty() ? Layout() : layout_of(old.data(), size),
                                                        element}));
      CHECK((old.empty() || old == before));
    }
    for (std::size_t index = 0; index < size; ++index)
      model[there.offsets[index]] = action == 0 ? given[index] : Memory::add(before[index], given[index]);
  }
  origin.flush_all();
  CHECK(processes.memory.content == model);
  CHECK(processes.memory.is_cut_between_elements);
}

}  // namespace

TEST_CASE("the parts of a layout are the layout, and keep to their limits") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    test::Dice dice(seed);
    const auto unit = static_cast<std::size_t>(dice.between(1, 16));
    const Places places = random_places(unit * static_cast<std::size_t>(dice.between(1, 200)), dice);
    std::vector<std::size_t> offsets;
    for (LayoutCutter cutter(runs_of(places.layout)); !cutter.is_done();) {
      const Layout part = cutter.take(20 * unit, 3, unit);
      const std::size_t size = size_of(runs_of(part));
      REQUIRE((size > 0 && size <= 20 * unit && size % unit == 0 && part.size() < 3 + unit));
      for (const Run& run : part) {
        for (std::size_t index = 0; index < run.bytes(); ++index)
          offsets.push_back(static_cast<std::size_t>(run.start_of(index / run.length)) + index % run.length);
      }
    }
    CHECK(offsets == places.offsets);
  }
}

TEST_CASE("random accesses have the effect of the same accesses to local memory, with any use of RDMA") {
  for (unsigned seed = 0; seed < 9; ++seed) {
    CAPTURE(seed);
    TwoProcesses processes(seed, static_cast<RdmaUse>(seed % 3));
    test::Dice dice(seed);
    compare_with_model(processes, dice);
  }
}

TEST_CASE("RDMA is used by default only with random keys, and never overtakes an earlier packet") {
  for (const RdmaUse use : {RdmaUse::with_random_keys, RdmaUse::always, RdmaUse::never}) {
    for (const bool has_random_keys : {false, true}) {
      TwoProcesses processes(1, use);
      processes.drivers[1]->has_random_keys = has_random_keys;
      const Bytes word(8, std::byte{1});
      const Bytes block(Origin::min_zero_copy, std::byte{2});
      for (int round = 0; round < 5; ++round) {
        processes.origin.put(processes.address, {Run{0, word.size()}}, layout_of(word.data(), word.size()));
        processes.origin.put(processes.address, {Run{0, block.size()}},
                             layout_of(block.data(), block.size()));
        processes.origin.flush_all();
        CHECK(processes.memory.content.front() == std::byte{2});
      }
      const bool uses_rdma = use == RdmaUse::always || (use == RdmaUse::with_random_keys && has_random_keys);
      CHECK(processes.drivers[0]->rdma_operations == (uses_rdma ? 5 : 0));
    }
  }
}

TEST_CASE("an operation that must wait is answered later, and holds up no other") {
  TwoProcesses processes(1, RdmaUse::never);
  Origin other(processes.first.engine, [](const std::function<bool()>& met, ProcessId /*awaited*/) {
    while (!met()) std::this_thread::yield();
  });
  const std::byte one{1};
  std::array<std::byte, 2> old{std::byte{9}, std::byte{9}};
  const RequestNumber waiting = processes.origin.update(
      processes.address, {{1, 1}, {Run{0, 1}}, layout_of(&one, 1), layout_of(old.data(), 1)});
  other.await(
      1, other.update(processes.address, {{0, 1}, {Run{0, 1}}, layout_of(&one, 1), layout_of(&old[1], 1)}));
  CHECK_FALSE(processes.origin.is_complete(1, waiting));
  processes.memory.is_gate_open = true;
  processes.origin.await(1, waiting);
  CHECK(old == std::array{std::byte{1}, std::byte{0}});
}

}  // namespace berth::runtime::remote
