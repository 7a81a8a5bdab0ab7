#include <unistd.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "runtime/transport/shm/collective_region.hpp"
#include "runtime/transport/shm/memory_exchange.hpp"
#include "runtime/transport/shm/wait_policy.hpp"
#include "tests/support/checks.hpp"

// Threads stand in for processes here, so that ThreadSanitizer sees both ends of each exchange.
namespace berth::shm {
namespace {

constexpr int members = 4;

struct Process {
  Process(const Segment& segment, ProcessId id)
      : id(id), endpoint(segment, id), stage(segment, endpoint, id) {}

  template <class Condition>
  void wait_until(Condition met) {
    while (!met())
      endpoint.poll([this](const Packet& packet) { return check(packet), true; }) ? idler.reset()
                                                                                  : void(idler.pause());
    idler.reset();
  }

  void check(const Packet& packet) {
    const int number = received[static_cast<std::size_t>(packet.sender)]++;
    CHECK((packet.label.tag == number && is_filled({packet.payload, packet.length}, number)));
  }

  static bool is_filled(std::span<const std::byte> bytes, long value) {
    return std::ranges::count(bytes, static_cast<std::byte>(value)) == std::ssize(bytes);
  }

  // Now and then, for long enough that the others fill their rings and fall asleep.
  void dawdle() {
    if (dice.one_in(300)) std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }

  ProcessId id;
  Endpoint endpoint;
  Stage stage;
  Idler idler{endpoint, false};
  test::Dice dice{static_cast<unsigned>(id)};
  std::array<int, members> received{};
};

template <class Work>
void run_processes(const Segment& segment, Work work) {
  std::array<std::jthread, members> threads;
  for (ProcessId id = 0; id < members; ++id) {
    threads[static_cast<std::size_t>(id)] = std::jthread([&, id] {
      Process process(segment, id);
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

TEST_CASE("packets arrive whole and in order through inboxes and lanes, full or not, asleep or not") {
  constexpr int each = 1000;
  run_processes(segment_for_all(), [](Process& self) {
    for (int number = 0; number < each; ++number) {
      self.dawdle();
      for (ProcessId to = 0; to < members; ++to) {
        const auto length =
            static_cast<std::size_t>(self.dice.between(0, self.dice.one_in(20) ? 16'000 : 80));
        const auto fill = [&](std::byte* payload) {
          std::fill_n(payload, length, static_cast<std::byte>(number));
        };
        self.wait_until([&] { return self.endpoint.try_send(to, 0, {.tag = number}, length, fill); });
      }
    }
    self.wait_until([&] { return std::ranges::min(self.received) == each; });
  });
}

TEST_CASE("a post stays until all have read it, on boards that share their rooms") {
  run_processes(segment_for_all(), [](Process& self) {
    std::array<std::shared_ptr<Board>, 2> boards;
    for (int seat = 0; seat < 2; ++seat) {
      std::vector<Board::Place> places;
      places.reserve(members);
      for (ProcessId id = 0; id < members; ++id) places.push_back({id, seat, 0});
      boards[static_cast<std::size_t>(seat)] = self.stage.sit(places, self.id);
    }
    test::Dice shared_dice(9);
    for (int round = 0; round < 1500; ++round) {
      self.dawdle();
      Board& board = *boards[shared_dice.one_in(3) ? 1 : 0];
      const int writer = shared_dice.between(0, members - 1);
      const auto length = static_cast<std::size_t>(shared_dice.between(0, 200));
      const Board::Step step = board.next_step();
      if (writer == self.id) {
        self.wait_until([&] { return board.try_claim(step, length) != nullptr; });
        std::fill_n(board.data(step, writer, length), length, static_cast<std::byte>(round));
        board.post(step, 0);
      } else {
        self.wait_until([&] { return board.try_read(step, writer) != nullptr; });
        CHECK(Process::is_filled({board.data(step, writer, length), length}, round));
      }
      board.done(step);
    }
  });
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
  run_processes(segment_for_all(), [&](Process& self) {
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

}  // namespace berth::shm
