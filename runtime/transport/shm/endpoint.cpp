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
      readers_{RingReader(RingView(own_.inbox))},
      store_choice_(segment, self) {
  for (const ProcessId member : segment.members()) {
    Peer& other = peer(member);
    other.mailbox = &segment.mailbox_for_sending(member);
    other.throttled = &other.mailbox->throttled[segment.local_rank_of(self)];
  }
}

[[gnu::noinline]] RingEntry Endpoint::claim_slowly(Peer& receiver, std::size_t length) {
  // A sender uses one ring at a time, or its packets could overtake each other.
  if (length > Fastbox::largest_payload) {
    if (!try_return_fastbox(receiver)) return {};
  } else if (!receiver.has_fastbox && receiver.sent_to_inbox >= packets_before_fastbox) {
    try_take_fastbox(receiver);
  }
  if (!receiver.has_fastbox) {
    const RingEntry entry = claim_in_inbox(*receiver.mailbox, length);
    if (entry.cell != nullptr) ++receiver.sent_to_inbox;
    return entry;
  }
  const RingEntry entry = receiver.fastbox.claim(length);
  const bool must_retry = entry.cell == nullptr && wakeup_.start_watching(*receiver.mailbox);
  return must_retry ? receiver.fastbox.claim(length) : entry;
}

RingEntry Endpoint::claim_in_inbox(Mailbox& mailbox, std::size_t length) {
  const RingView inbox(mailbox.inbox);
  const RingEntry entry = claim_shared(inbox, length);
  const bool must_retry = entry.cell == nullptr && wakeup_.start_watching(mailbox);
  return must_retry ? claim_shared(inbox, length) : entry;
}

// Returns what the handler does, or true if the packet is not for it.
[[gnu::noinline]] bool Endpoint::handle_own(Packet packet, const RingReader& reader,
                                            const PacketHandler& handler) {
  switch (static_cast<OwnKind>(packet.kind)) {
    case pool_reference: return deliver_from_pool(packet, reader, handler);
    case fastbox_opened: open_fastbox(packet.sender, packet.header.tag); break;
    case fastbox_wanted: recall_idle_fastboxes(); break;
    case fastbox_recalled: try_return_fastbox(peer(packet.sender)); break;
    case fastbox_returned: close_fastbox(packet.sender, handler); break;
  }
  return true;
}

}  // namespace berth::runtime::shm
