#include "runtime/transport/shm/endpoint.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <vector>

#include "tests/support/checks.hpp"

// One thread plays all the processes here, so that a test decides who runs when.
namespace berth::runtime::shm {
namespace {

class Machine {
 public:
  explicit Machine(int processes)
      : segment_(members(processes)),
        sent_(static_cast<std::size_t>(processes * processes)),
        received_(sent_) {
    for (ProcessId id = 0; id < processes; ++id) endpoints_.emplace_back(segment_, id);
  }

  Endpoint& endpoint(ProcessId id) { return endpoints_[static_cast<std::size_t>(id)]; }

  bool try_send(ProcessId from, ProcessId to, std::size_t length) {
    int& number = sent_[pair(from, to)];
    const auto write = [&](std::byte* bytes, std::size_t /*start*/, std::size_t count) {
      std::fill_n(bytes, count, static_cast<std::byte>(number));
    };
    const bool is_sent = length > Endpoint::largest_short_packet
                             ? endpoint(from).try_send_long(to, {0, {.tag = number}, length, write})
                             : endpoint(from).try_send(to, 0, {.tag = number}, length,
                                                       [&](std::byte* bytes) { write(bytes, 0, length); });
    number += is_sent ? 1 : 0;
    return is_sent;
  }

  void drain(ProcessId id) {
    const auto check = [&](const Packet& packet) {
      const int number = received_[pair(packet.sender, id)]++;
      const auto intact =
          std::count(packet.payload, packet.payload + packet.length, static_cast<std::byte>(number));
      if (packet.header.tag != number || static_cast<std::size_t>(intact) != packet.length) ++damaged_;
      return true;
    };
    while (endpoint(id).poll(check)) continue;
  }

  // Each sender from `first` to before `end` sends process 0 that many short packets, and they take turns.
  void send_in_turns(ProcessId first, ProcessId end, int packets) {
    for (int round = 0; round < packets; ++round) {
      for (ProcessId sender = first; sender < end; ++sender) REQUIRE(try_send(sender, 0, 8));
      for (ProcessId id = 0; id < std::ssize(endpoints_); ++id) drain(id);
    }
  }

  int fastboxes_of(ProcessId first, ProcessId end) {
    int count = 0;
    for (ProcessId sender = first; sender < end; ++sender)
      count += endpoint(0).fastbox_from(sender) != nullptr ? 1 : 0;
    return count;
  }

  bool has_delivered_all() const { return damaged_ == 0 && sent_ == received_; }

 private:
  static std::vector<ProcessId> members(int processes) {
    std::vector<ProcessId> all(static_cast<std::size_t>(processes));
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::size_t pair(ProcessId from, ProcessId to) const {
    return static_cast<std::size_t>(from) * endpoints_.size() + static_cast<std::size_t>(to);
  }

  Segment segment_;
  std::deque<Endpoint> endpoints_;
  std::vector<int> sent_;
  std::vector<int> received_;
  int damaged_ = 0;
};

}  // namespace

TEST_CASE("the fastboxes go from senders that have fallen silent to those that are busy") {
  Machine machine(59);
  machine.send_in_turns(1, 33, 70);
  CHECK(machine.fastboxes_of(1, 33) == 32);
  machine.send_in_turns(33, 59, 400);
  CHECK(machine.fastboxes_of(33, 59) == 26);
  CHECK(machine.has_delivered_all());
}

TEST_CASE("busy senders keep their fastboxes, although others want one") {
  Machine machine(59);
  machine.send_in_turns(1, 33, 70);
  machine.send_in_turns(1, 59, 400);
  CHECK(machine.fastboxes_of(1, 33) == 32);
}

TEST_CASE("a receiver takes 16 KiB from each of many senders at once") {
  Machine machine(64);
  for (ProcessId sender = 1; sender < 64; ++sender) CHECK(machine.try_send(sender, 0, 16384));
  machine.drain(0);
  CHECK(machine.has_delivered_all());
}

TEST_CASE("a receiver that holds a sender's whole pool does not stop its packets to others") {
  Machine machine(3);
  machine.send_in_turns(1, 2, 70);
  int held = 0;
  while (machine.try_send(1, 2, Endpoint::largest_packet)) ++held;
  CHECK(held == send_pool_size / Endpoint::largest_packet);
  for (const std::size_t length : {8UL, 5000UL, Endpoint::largest_packet, 8UL})
    CHECK(machine.try_send(1, 0, length));
  machine.drain(0);
  machine.drain(2);
  CHECK(machine.has_delivered_all());
}

TEST_CASE("packets keep their order and their data, whoever sends and reads when") {
  constexpr int processes = 40;
  Machine machine(processes);
  test::Dice dice(11);
  for (int phase = 0; phase < 8; ++phase) {
    // The busy senders change, and most of their packets go to one receiver.
    const int first = dice.between(0, 1) * processes / 2;
    for (int step = 0; step < 5000; ++step) {
      const ProcessId to = dice.one_in(8) ? dice.between(0, 3) : 0;
      const auto length = static_cast<std::size_t>(dice.between(0, dice.one_in(60) ? 65'536 : 100));
      if (!machine.try_send(first + dice.between(0, processes / 2 - 1), to, length) || dice.one_in(20))
        machine.drain(dice.one_in(2) ? to : dice.between(0, processes - 1));
    }
  }
  for (ProcessId id = 0; id < processes; ++id) machine.drain(id);
  CHECK(machine.has_delivered_all());
}

TEST_CASE("a mailbox's pages go to its owner's NUMA node, through any mapping") {
  const Segment maker({0, 1});
  const Segment other({0, 1}, Descriptor(::dup(maker.memory().descriptor())));
  maker.place_mailbox_here(1);
  const auto policy_of = [&](ProcessId owner) {
    int policy = MPOL_DEFAULT;
    const bool is_known =
        ::syscall(SYS_get_mempolicy, &policy, nullptr, 0, &other.mailbox(owner).inbox, MPOL_F_ADDR) == 0;
    return is_known ? std::optional(policy) : std::nullopt;
  };
  // A kernel without NUMA, or a container's filter, refuses these calls, and that must do no harm.
  CHECK(policy_of(1) == (policy_of(0) ? std::optional<int>(MPOL_PREFERRED) : std::nullopt));
  CHECK(policy_of(0) != MPOL_PREFERRED);
}

}  // namespace berth::runtime::shm
