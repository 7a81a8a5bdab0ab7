#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "runtime/transport/shm/collective_region.hpp"
#include "runtime/transport/shm/endpoint.hpp"
#include "runtime/transport/shm/memory_exchange.hpp"
#include "runtime/transport/shm/store_choice.hpp"
#include "runtime/transport/shm/wait_policy.hpp"
#include "tests/support/checks.hpp"

// Threads stand in for processes here, so that ThreadSanitizer sees both ends of each exchange.
namespace berth::runtime::shm {
namespace {

constexpr int members = 4;
constexpr std::uint8_t partial_kind = 1;

struct FakeProcess {
  FakeProcess(const Segment& segment, ProcessId id)
      : id(id),
        endpoint(segment, id),
        regions(segment, endpoint.wakeup(), id),
        wait_policy(segment, endpoint.wakeup(), false) {}

  template <class Condition>
  void wait_until(Condition met) {
    while (!met())
      endpoint.poll([this](const Packet& packet) { return check(packet), true; }) ? wait_policy.reset()
                                                                                  : void(wait_policy.pause());
    wait_policy.reset();
  }

  void check(const Packet& packet) {
    int& count = received[static_cast<std::size_t>(packet.sender)];
    const int number = packet.kind == partial_kind ? count : count++;
    CHECK((packet.header.tag == number && is_filled({packet.payload, packet.length}, number)));
  }

  static bool is_filled(std::span<const std::byte> bytes, long value) {
    return std::ranges::count(bytes, static_cast<std::byte>(value)) == std::ssize(bytes);
  }

  // A stall is long enough that the others fill their rings and fall asleep.
  void stall_sometimes() {
    if (dice.one_in(300)) std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }

  ProcessId id;
  Endpoint endpoint;
  RegionAllocator regions;
  WaitPolicy wait_policy;
  test::Dice dice{static_cast<unsigned>(id)};
  std::array<int, members> received{};
};

template <class Work>
void run_processes(const Segment& segment, Work work) {
  std::array<std::jthread, members> threads;
  for (ProcessId id = 0; id < members; ++id) {
    threads[static_cast<std::size_t>(id)] = std::jthread([&, id] {
      FakeProcess process(segment, id);
      work(process);
    });
  }
}

Segment segment_for_all() {
  std::vector<ProcessId> all(members);
  std::iota(all.begin(), all.end(), 0);
  return Segment(all);
}

}  // namespace

TEST_CASE("packets arrive whole and in order through inboxes and fastboxes, full or not, asleep or not") {
  constexpr int each = 1000;
  run_processes(segment_for_all(), [](FakeProcess& self) {
    for (int number = 0; number < each; ++number) {
      self.stall_sometimes();
      for (ProcessId to = 0; to < members; ++to) {
        const auto length =
            static_cast<std::size_t>(self.dice.between(0, self.dice.one_in(10) ? 65'000 : 80));
        const auto fill = [&](std::byte* payload) {
          std::fill_n(payload, length, static_cast<std::byte>(number));
        };
        const LongPacket packet{0,
                                {.tag = number},
                                length,
                                [&](std::byte* part, std::size_t /*start*/, std::size_t bytes) {
                                  std::fill_n(part, bytes, static_cast<std::byte>(number));
                                },
                                nullptr,
                                partial_kind};
        self.wait_until([&] {
          return length > Endpoint::largest_short_packet && number % 8 != 0
                     ? self.endpoint.try_send_long(to, packet)
                     : self.endpoint.try_send(to, 0, packet.header, length, fill);
        });
      }
    }
    self.wait_until([&] { return std::ranges::min(self.received) == each; });
  });
}

TEST_CASE("published data stays until all have read it, in regions that share their staging buffers") {
  run_processes(segment_for_all(), [](FakeProcess& self) {
    std::array<std::shared_ptr<CollectiveRegion>, 2> regions;
    for (int slot = 0; slot < 2; ++slot) {
      std::vector<SlotChoice> choices;
      choices.reserve(members);
      for (ProcessId id = 0; id < members; ++id) choices.push_back({id, slot, 0});
      regions[static_cast<std::size_t>(slot)] = self.regions.make_region(choices, self.id);
    }
    test::Dice shared_dice(9);
    for (int round = 0; round < 1500; ++round) {
      self.stall_sometimes();
      CollectiveRegion& region = *regions[shared_dice.one_in(3) ? 1 : 0];
      const int writer = shared_dice.between(0, members - 1);
      const auto length = static_cast<std::size_t>(shared_dice.between(0, 200));
      const Step step = region.next_step();
      if (writer == self.id) {
        self.wait_until([&] { return region.try_claim(step, length) != nullptr; });
        std::fill_n(region.data(step, writer, length), length, static_cast<std::byte>(round));
        region.publish(step, 0);
      } else {
        self.wait_until([&] { return region.try_read(step, writer) != nullptr; });
        CHECK(FakeProcess::is_filled({region.data(step, writer, length), length}, round));
      }
      region.done(step);
    }
  });
}

TEST_CASE("data that names its readers stays until those have read it") {
  run_processes(segment_for_all(), [](FakeProcess& self) {
    const auto region = self.regions.make_region({{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {3, 0, 0}}, self.id);
    test::Dice shared_dice(4);
    for (int round = 0; round < 1500; ++round) {
      self.stall_sometimes();
      const LocalityTree& tree = region->tree(shared_dice.between(0, members - 1));
      const bool goes_up = shared_dice.one_in(2);
      const auto length = static_cast<std::size_t>(shared_dice.between(0, 200));
      const Readers parent = tree.parent ? Readers{&*tree.parent, 1} : Readers{};
      const Step step = region->next_step();
      for (const int writer : goes_up ? Readers{tree.children} : parent) {
        self.wait_until([&] { return region->try_read(step, writer) != nullptr; });
        CHECK(FakeProcess::is_filled({region->data(step, writer, length), length}, round));
      }
      if (const Readers readers = goes_up ? parent : Readers{tree.children}; !readers.empty()) {
        self.wait_until([&] { return region->try_claim(step, length, readers) != nullptr; });
        std::fill_n(region->data(step, self.id, length), length, static_cast<std::byte>(round));
        region->publish(step, 0);
      }
      region->done(step);
    }
  });
}

TEST_CASE("a streaming copy of any length copies that much") {
  alignas(cache_line) std::array<std::byte, 256> to{};
  std::array<std::byte, 256> from{};
  for (std::size_t index = 0; index < from.size(); ++index) from[index] = static_cast<std::byte>(index);
  for (std::size_t length = 0; length < 200; ++length) {
    copy_streaming(to.data(), from.data() + 3, length);
    CHECK(std::memcmp(to.data(), from.data() + 3, length) == 0);
    CHECK(to[length] == std::byte{0});
  }
}

TEST_CASE("the writer takes the faster kind of stores, and seldom tries the other") {
  TrialSchedule schedule;
  TrialResults results;
  // Writes 256 MiB. Returns the percentage that was streamed.
  const auto run = [&](std::uint32_t cached_ns, std::uint32_t streaming_ns) {
    constexpr int writes = 16384;
    int streamed = 0;
    for (int write = 0; write < writes; ++write) {
      const WriteRecord record = schedule.next(results.prefers_streaming(), 4 * page);
      streamed += record.is_streaming != 0 ? 1 : 0;
      if (record.length != 0) results.add(record, record.is_streaming != 0 ? streaming_ns : cached_ns);
    }
    return 100 * streamed / writes;
  };
  CHECK(run(100, 300) <= 4);
  CHECK(run(900, 300) >= 80);
  CHECK(run(900, 300) >= 96);
  CHECK(run(310, 300) <= 20);
  CHECK(run(310, 300) <= 4);
}

TEST_CASE("each taker gets the memory that it asks for, among many offers at once") {
  const DescriptorPair queue = connected_sockets();
  const auto copy_of_queue = [&] {
    return DescriptorPair{Descriptor(::dup(queue[0].get())), Descriptor(::dup(queue[1].get()))};
  };
  std::deque<MemoryExchange> exchanges;
  std::vector<MemoryExchange::OfferId> offers;
  for (ProcessId id = 0; id < members; ++id) exchanges.emplace_back(copy_of_queue(), id);
  for (std::size_t number = 0; number < 40; ++number) {
    const SharedMemory memory(1);
    *memory.data() = static_cast<std::byte>(number);
    offers.push_back(exchanges[number % members].offer(memory, members));
  }
  run_processes(segment_for_all(), [&](FakeProcess& self) {
    std::vector<std::size_t> order(offers.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937(static_cast<unsigned>(self.id)));
    for (const std::size_t number : order) {
      const SharedMemory memory(1, exchanges[static_cast<std::size_t>(self.id)].take(offers[number]));
      CHECK(*memory.data() == static_cast<std::byte>(number));
    }
  });
  char left_over = 0;
  CHECK(::recv(queue[1].get(), &left_over, 1, MSG_DONTWAIT) == -1);
}

}  // namespace berth::runtime::shm
