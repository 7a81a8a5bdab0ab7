#include "runtime/transport/shm/endpoint.hpp"

namespace berth::runtime::shm {
namespace {
// Start-up traffic and an occasional collective stay below this, and leave the fastboxes to regular partners.
constexpr std::uint32_t packets_before_fastbox = 64;
}  // namespace

Endpoint::Endpoint(const Segment& segment, ProcessId self)
    : segment_(segment),
      self_(self),
      own_(segment.mailbox(self)),
      wakeup_(segment, self),
      peers_(static_cast<std::size_t>(segment.members().back()) + 1),
      readers_{RingReader(RingView(own_.inbox)), RingReader(RingView(own_.fragments))} {
  for (const ProcessId member : segment.members()) {
    Peer& other = peer(member);
    other.mailbox = &segment.mailbox_for_sending(member);
    other.throttled = &other.mailbox->throttled[segment.local_rank_of(self)];
  }
}

[[gnu::noinline]] RingEntry Endpoint::claim_slowly(Peer& receiver, std::size_t length) {
  if (!receiver.has_fastbox) try_open_fastbox(receiver);
  if (!receiver.has_fastbox) {
    const RingEntry entry = claim_in_inbox(*receiver.mailbox, length);
    if (entry.cell != nullptr && receiver.sent_to_inbox <= packets_before_fastbox) ++receiver.sent_to_inbox;
    return entry;
  }
  const RingEntry entry = receiver.fastbox.claim(length);
  const bool must_retry = entry.cell == nullptr && wakeup_.start_watching(*receiver.mailbox);
  return must_retry ? receiver.fastbox.claim(length) : entry;
}

RingEntry Endpoint::claim_in(const RingView& ring, Mailbox& owner, std::size_t length) {
  const RingEntry entry = claim_shared(ring, length);
  const bool must_retry = entry.cell == nullptr && wakeup_.start_watching(owner);
  return must_retry ? claim_shared(ring, length) : entry;
}

// The notice follows all of this sender's earlier packets through the inbox, and the receiver reads the
// fastbox only after the notice. So the packets keep their order.
void Endpoint::try_open_fastbox(Peer& receiver) {
  if (receiver.sent_to_inbox == packets_before_fastbox) {
    ++receiver.sent_to_inbox;
    const std::uint32_t number = receiver.mailbox->fastboxes_taken.fetch_add(1, std::memory_order_relaxed);
    if (number < fastboxes_per_process) receiver.fastbox_number = static_cast<int>(number);
  }
  if (receiver.fastbox_number < 0) return;
  const RingEntry notice = claim_in_inbox(*receiver.mailbox, 0);
  if (notice.cell == nullptr) return;
  publish_and_notify(notice, *receiver.mailbox, fastbox_opened, {.tag = receiver.fastbox_number}, 0);
  receiver.fastbox =
      FastboxWriter(RingView(receiver.mailbox->fastboxes[static_cast<std::size_t>(receiver.fastbox_number)]));
  receiver.has_fastbox = true;
}

[[gnu::noinline]] void Endpoint::start_reading_fastbox(Packet notice) {
  RingReader& reader = readers_[open_rings_++];
  reader = RingReader(RingView(own_.fastboxes[static_cast<std::size_t>(notice.header.tag)]));
  peer(notice.sender).incoming_fastbox = &reader;
}

}  // namespace berth::runtime::shm
