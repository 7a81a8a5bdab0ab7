#include "runtime/transport/network/network.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <set>
#include <vector>

#include "runtime/transport/network/ring_probe.hpp"
#include "tests/runtime/transport/memory_driver.hpp"

namespace berth::runtime {
namespace {

struct TwoMachines {
  static constexpr std::uint64_t packet_tag = 0x12345678;

  explicit TwoMachines(unsigned seed) : dice(seed) {}

  std::unique_ptr<Driver> make_driver(std::size_t process) {
    auto driver = std::make_unique<MemoryDriver>(drivers, dice);
    drivers.at(process) = driver.get();
    return driver;
  }

  void settle() {
    const Network::Handlers handlers{[this](const Packet& packet) { tags.push_back(packet.header.tag); },
                                     [this](void* owner) { completed.push_back(owner); }};
    for (int idle = 0; idle < 40; ++idle) {
      if (sender.poll(handlers) || receiver.poll(handlers)) idle = 0;
    }
  }

  void send_packet(int tag) {
    sender.send(1, 0, {.tag = tag}, 0, [](std::byte* /*payload*/) {});
    settle();
  }

  test::Dice dice;
  std::array<MemoryDriver*, 2> drivers{};
  SharedDriver first{make_driver(0)};
  SharedDriver second{make_driver(1)};
  Secret secret = random_value<Secret>();
  Network sender{first, packet_tag, secret, 0, 2};
  Network receiver{second, packet_tag, secret, 1, 2};
  std::vector<int> tags;
  std::vector<void*> completed;
};

}  // namespace

TEST_CASE("a packet is dropped if any bit of its secret is wrong, or it is too short or too long") {
  TwoMachines machines(1);
  // This packet has the right secret and sequence number, but goes to another receiver.
  TwoMachines elsewhere(2);
  Network impostor(elsewhere.first, TwoMachines::packet_tag, machines.secret, 0, 2);
  impostor.send(1, 0, {.tag = 666}, 0, [](std::byte* /*payload*/) {});
  while (impostor.busy()) impostor.poll({});
  const Bytes genuine = elsewhere.drivers[0]->last_sent;

  for (std::size_t bit = 0; bit < 128; ++bit) {
    Bytes forged = genuine;
    forged[bit / 8] ^= std::byte{1} << (bit % 8);
    machines.drivers[1]->inject(TwoMachines::packet_tag, forged);
  }
  for (std::size_t length = 0; length < genuine.size(); ++length)
    machines.drivers[1]->inject(TwoMachines::packet_tag, {genuine.data(), genuine.data() + length});
  machines.drivers[1]->inject(TwoMachines::packet_tag, Bytes(2 * Network::largest_packet));
  machines.settle();
  CHECK(machines.tags.empty());

  machines.drivers[1]->inject(TwoMachines::packet_tag, genuine);
  machines.settle();
  CHECK(machines.tags == std::vector{666});
}

TEST_CASE("direct transfers complete once on each side, however the driver refuses and reorders") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    TwoMachines machines(seed);
    std::array<Bytes, 4> sent;
    std::array<Bytes, 4> received;
    for (std::size_t index = 0; index < sent.size(); ++index) {
      sent[index] = Bytes(8 * (index + 1), static_cast<std::byte>(index + 1));
      received[index].resize(sent[index].size());
      const std::uint64_t tag = machines.receiver.receive_direct(0, received[index], &received[index]);
      machines.sender.send_direct(1, tag, sent[index], &sent[index]);
    }
    machines.send_packet(7);
    CHECK(received == sent);
    CHECK(machines.tags == std::vector{7});
    for (std::size_t index = 0; index < sent.size(); ++index) {
      CHECK(std::ranges::count(machines.completed, &sent[index]) == 1);
      CHECK(std::ranges::count(machines.completed, &received[index]) == 1);
    }
    CHECK_FALSE((machines.sender.busy() || machines.receiver.busy()));
  }
}

TEST_CASE("a burst of short packets shares messages, and each packet keeps its order and its owner") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    TwoMachines machines(seed);
    std::vector<int> tags(300);
    std::iota(tags.begin(), tags.end(), 0);
    for (int& tag : tags) {
      const auto length =
          static_cast<std::size_t>(machines.dice.between(0, machines.dice.one_in(100) ? 5000 : 99));
      machines.sender.send(1, 0, {.tag = tag}, length,
                           [&](std::byte* payload) { std::fill_n(payload, length, std::byte{1}); });
      machines.sender.set_owner_of_last_packet(&tag);
    }
    machines.settle();
    CHECK(machines.tags == tags);
    CHECK(std::set(machines.completed.begin(), machines.completed.end()).size() == tags.size());
    CHECK(machines.completed.size() == tags.size());
    CHECK(machines.sender.sent().messages < 60);
    CHECK_FALSE(machines.sender.busy());
  }
}

TEST_CASE("the first few packets of a burst go to the driver without a poll") {
  TwoMachines machines(1);
  for (int tag = 0; tag < 4; ++tag)
    machines.sender.send(1, 0, {.tag = tag}, 0, [](std::byte* /*payload*/) {});
  CHECK(machines.sender.sent().messages == 4);
}

TEST_CASE("tags stay within the bits that the driver has") {
  TwoMachines machines(1);
  Network narrow(machines.second, 0xFFFF'FFFF'FFFF, machines.secret, 1, 2, {.tag_bits = 48});
  Bytes room(1);
  for (int count = 0; count < 100; ++count) CHECK((narrow.receive_direct(0, room, nullptr) >> 46) == 0b10);
}

TEST_CASE("a probe succeeds only if the previous machine's message comes") {
  test::Dice dice(1);
  std::array<MemoryDriver*, 2> drivers{};
  MemoryDriver first(drivers, dice);
  MemoryDriver second(drivers, dice);
  drivers = {&first, &second};
  std::array<RingProbe, 3> probes;
  CHECK(probes[0].run(first, 1, false, std::chrono::minutes(1)));
  CHECK(probes[1].run(second, std::nullopt, true, std::chrono::minutes(1)));
  CHECK_FALSE(probes[2].run(first, 1, true, std::chrono::milliseconds(10)));
}

TEST_CASE("a stranger who has guessed the tag of a direct transfer cannot complete it") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    TwoMachines machines(seed);
    Bytes sent(seed % 2 == 0 ? 16 : 100, std::byte{1});
    Bytes received(sent.size());
    const std::uint64_t tag = machines.receiver.receive_direct(0, received, &received);
    for (unsigned count = 0; count <= seed % 3; ++count) machines.drivers[1]->inject(tag, Bytes(sent.size()));
    machines.sender.send_direct(1, tag, sent, &sent);
    CHECK_FAILS(machines.settle(), "a process outside the job");
    CHECK(std::ranges::count(machines.completed, &received) == 0);
  }
}

}  // namespace berth::runtime
