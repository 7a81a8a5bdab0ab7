#include <bit>
#include <limits>
#include <utility>

#include "runtime/transport/shm/endpoint.hpp"

// How the fastboxes follow the traffic. A sender and a receiver exchange four packets about them:
//
//   fastbox_opened    The sender has taken a free one. Its next packets are there.
//   fastbox_wanted    The sender has found none free. It tries again after 64 more packets.
//   fastbox_recalled  The receiver asks for one back, which has been idle while its inbox was busy.
//   fastbox_returned  The sender's next packets are in the inbox again.
//
// The sender's packets about them go through the inbox. The receiver starts to read a fastbox only when it
// gets fastbox_opened, and empties it when it gets fastbox_returned. So one sender's packets keep their
// order.
namespace berth::runtime::shm {
namespace {

static_assert(fastboxes_per_process == std::numeric_limits<FastboxSet>::digits);

// A fastbox is idle if it carries nothing while the inbox carries this many packets. That is more than one
// round of an all-to-all, so the senders do not keep taking the fastboxes from each other.
constexpr std::uint32_t inbox_packets_between_looks = 2 * max_processes;

std::optional<int> take_free_fastbox(Mailbox& mailbox) {
  FastboxSet taken = mailbox.fastboxes_taken.load(std::memory_order_relaxed);
  while (taken != std::numeric_limits<FastboxSet>::max()) {
    const int number = std::countr_one(taken);
    if (mailbox.fastboxes_taken.compare_exchange_weak(taken, taken | FastboxSet{1} << number,
                                                      std::memory_order_acquire, std::memory_order_relaxed))
      return number;
  }
  return std::nullopt;
}

RingView fastbox_in(Mailbox& mailbox, int number) {
  return RingView(mailbox.fastboxes[static_cast<std::size_t>(number)]);
}

}  // namespace

void Endpoint::try_take_fastbox(Peer& receiver) {
  Mailbox& mailbox = *receiver.mailbox;
  const RingEntry notice = claim_in_inbox(mailbox, 0);
  if (notice.cell == nullptr) return;
  receiver.sent_to_inbox = 0;
  const std::optional<int> number = take_free_fastbox(mailbox);
  receiver.has_fastbox = number.has_value();
  if (number) receiver.fastbox = FastboxWriter(fastbox_in(mailbox, *number));
  publish_and_notify(notice, mailbox, number ? fastbox_opened : fastbox_wanted, {.tag = number.value_or(0)},
                     0);
}

// Returns false if this process still has the fastbox, because the inbox has no room for the notice.
bool Endpoint::try_return_fastbox(Peer& receiver) {
  if (!receiver.has_fastbox) return true;
  const RingEntry notice = claim_in_inbox(*receiver.mailbox, 0);
  if (notice.cell == nullptr) return false;
  publish_and_notify(notice, *receiver.mailbox, fastbox_returned, {}, 0);
  receiver.has_fastbox = false;
  return true;
}

void Endpoint::open_fastbox(ProcessId sender, int number) {
  RingReader& reader = readers_[open_rings_];
  reader = RingReader(fastbox_in(own_, number));
  // A new fastbox must not count as idle at the next look.
  open_fastboxes_[open_rings_++] = {sender, number, reader.packets_read() - 1};
  peer(sender).incoming_fastbox = &reader;
}

void Endpoint::close_fastbox(ProcessId sender, const PacketHandler& handler) {
  RingReader& reader = *peer(sender).incoming_fastbox;
  while (reader.has_packet()) {
    consume(reader, [&](const Packet& packet) {
      packet.kind < pool_reference ? handler(packet) : handle_own(packet, reader, handler);
    });
  }
  OpenFastbox& closed = open_fastboxes_[static_cast<std::size_t>(&reader - readers_.data())];
  own_.fastboxes_taken.fetch_and(~(FastboxSet{1} << closed.number), std::memory_order_release);
  // The last open fastbox fills the gap.
  reader = readers_[--open_rings_];
  closed = open_fastboxes_[open_rings_];
  peer(closed.sender).incoming_fastbox = &reader;
  peer(sender).incoming_fastbox = nullptr;
}

// The recall or the answer to it may find no room in a ring. The fastbox then stays idle, and is recalled
// again at the next look.
void Endpoint::recall_idle_fastboxes() {
  const std::uint32_t inbox_packets = readers_.front().packets_read();
  if (inbox_packets - inbox_packets_at_last_look_ < inbox_packets_between_looks) return;
  inbox_packets_at_last_look_ = inbox_packets;
  for (std::size_t ring = 1; ring < open_rings_; ++ring) {
    OpenFastbox& fastbox = open_fastboxes_[ring];
    const std::uint32_t packets = readers_[ring].packets_read();
    if (std::exchange(fastbox.packets_at_last_look, packets) == packets)
      try_send(fastbox.sender, fastbox_recalled, {}, 0, [](std::byte* /*payload*/) {});
  }
}

}  // namespace berth::runtime::shm
