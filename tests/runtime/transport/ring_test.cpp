#include "runtime/transport/shm/ring.hpp"

#include <algorithm>
#include <memory>
#include <thread>
#include <vector>

#include "tests/support/checks.hpp"

namespace berth::runtime::shm {
namespace {

using SmallRing = RingStorage<8, 1024>;
constexpr int packets = 20'000;

std::size_t length_of(int number) {
  return static_cast<std::size_t>(number * 37) % (SmallRing::largest_payload + 1);
}

template <class Claim>
void write_all(ProcessId writer, Claim claim) {
  for (int number = 0; number < packets; ++number) {
    RingEntry entry;
    while ((entry = claim(length_of(number))).cell == nullptr) std::this_thread::yield();
    std::fill_n(entry.payload, length_of(number), static_cast<std::byte>(number + writer));
    publish(entry, writer, 0, {.tag = number}, length_of(number));
  }
}

// Returns how many packets came damaged or out of order.
int read_all(SmallRing& storage, int writers) {
  RingReader reader{RingView(storage)};
  std::vector<int> expected(static_cast<std::size_t>(writers));
  int wrong = 0;
  for (int left = packets * writers; left > 0; --left) {
    while (!reader.has_packet()) std::this_thread::yield();
    reader.consume([&](const Packet& packet) {
      const int number = expected[static_cast<std::size_t>(packet.sender)]++;
      const auto intact = std::count(packet.payload, packet.payload + packet.length,
                                     static_cast<std::byte>(number + packet.sender));
      if (packet.header.tag != number || static_cast<std::size_t>(intact) != length_of(number)) ++wrong;
    });
  }
  return wrong;
}

}  // namespace

TEST_CASE("a fastbox delivers every packet whole and in order") {
  const auto storage = std::make_unique<SmallRing>();
  FastboxWriter fastbox{RingView(*storage)};
  const std::jthread writer([&] { write_all(0, [&](std::size_t length) { return fastbox.claim(length); }); });
  CHECK(read_all(*storage, 1) == 0);
}

TEST_CASE("an inbox does the same for each of several writers") {
  const auto storage = std::make_unique<SmallRing>();
  const auto claim = [&](std::size_t length) { return claim_shared(RingView(*storage), length); };
  std::array<std::jthread, 3> writers;
  ProcessId next = 0;
  for (std::jthread& writer : writers)
    writer = std::jthread([&, number = next++] { write_all(number, claim); });
  CHECK(read_all(*storage, next) == 0);
}

TEST_CASE("positions wrap around") {
  const auto storage = std::make_unique<SmallRing>();
  const RingView ring(*storage);
  const Position start{0xFFFFFFFF, 0xFFFFFFC0};
  const RingEntry entry = ring.entry_at(start, 512);
  CHECK(entry.payload == storage->bytes.data());
  CHECK(ring.has_room(entry.end, start));
  CHECK_FALSE(ring.has_room(ring.entry_at(entry.end, 512).end, start));
}

}  // namespace berth::runtime::shm
