#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/transport/shm/segment.hpp"
#include "runtime/transport/shm/wakeup.hpp"

namespace berth::runtime::shm {

// Sends and receives one process's packets through the segment's rings. No call blocks, locks or allocates.
//
// A sender starts out in the receiver's inbox, which all senders share. After 64 packets it takes one of the
// receiver's fastboxes, if any is left, and keeps it for the rest of the job.
class Endpoint {
 public:
  static constexpr std::size_t largest_packet = Fastbox::largest_payload / 2;
  static constexpr std::size_t largest_fragment = 16384;
  // The kind of the packet that announces a fastbox. The layer above may use any other kind.
  static constexpr std::uint8_t fastbox_opened = 255;

  Endpoint(const Segment& segment, ProcessId self);

  // Sends a packet, whose payload `fill(destination)` writes. Returns false if the ring is full. If this
  // process has announced sleep, it is then woken when there is room.
  template <class Fill>
  bool try_send(ProcessId to, std::uint8_t kind, MatchHeader header, std::size_t length, Fill&& fill) {
    if (try_send_in_fastbox(to, kind, header, length, fill)) return true;
    Peer& receiver = peer(to);
    return send_in(claim_slowly(receiver, length), *receiver.mailbox, kind, header, length, fill);
  }

  // The fast part of try_send(). It also returns false if this process has no fastbox at the receiver.
  template <class Fill>
  bool try_send_in_fastbox(ProcessId to, std::uint8_t kind, MatchHeader header, std::size_t length,
                           Fill&& fill) {
    Peer& receiver = peer(to);
    return receiver.has_fastbox &&
           send_in(receiver.fastbox.claim(length), *receiver.mailbox, kind, header, length, fill);
  }

  // Sends a fragment of a long message. Fragments have a ring of their own, so they keep their order among
  // themselves, but not with other packets. `write(destination)` writes the payload, and returns the header.
  template <class Write>
  bool try_send_fragment(ProcessId to, std::uint8_t kind, std::size_t length, Write&& write) {
    Mailbox& mailbox = *peer(to).mailbox;
    const RingEntry entry = claim_in(RingView(mailbox.fragments), mailbox, length);
    if (entry.cell == nullptr) return false;
    publish_and_notify(entry, mailbox, kind, write(entry.payload), length);
    return true;
  }

  // Calls `handler(packet)` for the next packet of each ring, and for further ones of that ring while the
  // handler returns true. Returns false if all rings were empty.
  template <class Handler>
  bool poll(Handler&& handler) {
    bool any = false;
    for (std::size_t ring = 0; ring < open_rings_; ++ring) {
      RingReader& reader = readers_[ring];
      for (int left = max_packets_per_poll; left > 0 && reader.has_packet(); --left) {
        any = true;
        consume(reader, [&](const Packet& packet) {
          if (packet.kind == fastbox_opened) return start_reading_fastbox(packet);
          if (!handler(packet)) left = 0;
        });
      }
    }
    return any;
  }

  // The ring that carries all of the sender's further packets except fragments. It is null if the sender has
  // no fastbox here. A caller that reads this ring itself must use consume().
  RingReader* fastbox_from(ProcessId sender) { return peer(sender).incoming_fastbox; }
  template <class Handler>
  void consume(RingReader& reader, Handler&& handler) {
    reader.consume(handler);
    // Senders that wait for room are woken only when the ring is empty. Otherwise they would all wake to
    // compete for one free cell.
    if (wakeup_.is_watched() && !reader.has_packet()) [[unlikely]] {
      wakeup_.wake_own_watchers();
    }
  }

  // A flag for MPI's flow control. Nobody waits for it to change, so it needs no ordering and no wake-up.
  void throttle(ProcessId sender, bool throttled) {
    own_.throttled[segment_.local_rank_of(sender)].store(throttled, std::memory_order_relaxed);
  }
  bool is_throttled_by(ProcessId receiver) {
    return peer(receiver).throttled->load(std::memory_order_relaxed);
  }

  // A sender sees this before any later sign that its message has arrived, which a packet could not promise.
  void decline_fragments(ProcessId sender, std::uint64_t tag) {
    mailbox_of(sender).declined_tags[segment_.local_rank_of(self_)].store(tag, std::memory_order_release);
  }
  bool are_fragments_declined(ProcessId receiver, std::uint64_t tag) const {
    return own_.declined_tags[segment_.local_rank_of(receiver)].load(std::memory_order_acquire) >= tag;
  }

  Mailbox& mailbox_of(ProcessId member) { return *peer(member).mailbox; }
  Wakeup& wakeup() { return wakeup_; }

 private:
  // The limit is for each ring, so that one busy sender cannot starve the others.
  static constexpr int max_packets_per_poll = 64;

  struct Peer {
    Mailbox* mailbox = nullptr;
    // The flag with which the peer throttles this process.
    const std::atomic<bool>* throttled = nullptr;
    FastboxWriter fastbox;
    bool has_fastbox = false;
    // The fastbox that this process has taken, or -1. It is used only once the peer has been told of it.
    int fastbox_number = -1;
    std::uint32_t sent_to_inbox = 0;
    RingReader* incoming_fastbox = nullptr;
  };

  template <class Fill>
  bool send_in(const RingEntry& entry, Mailbox& mailbox, std::uint8_t kind, MatchHeader header,
               std::size_t length, Fill&& fill) {
    if (entry.cell == nullptr) return false;
    fill(entry.payload);
    publish_and_notify(entry, mailbox, kind, header, length);
    return true;
  }

  void publish_and_notify(const RingEntry& entry, Mailbox& mailbox, std::uint8_t kind, MatchHeader header,
                          std::size_t length) const {
    publish(entry, self_, kind, header, length);
    Wakeup::notify(mailbox);
  }

  Peer& peer(ProcessId member) { return peers_[static_cast<std::size_t>(member)]; }
  RingEntry claim_slowly(Peer& receiver, std::size_t length);
  RingEntry claim_in(const RingView& ring, Mailbox& owner, std::size_t length);
  RingEntry claim_in_inbox(Mailbox& mailbox, std::size_t length) {
    return claim_in(RingView(mailbox.inbox), mailbox, length);
  }
  void try_open_fastbox(Peer& receiver);
  void start_reading_fastbox(Packet notice);

  const Segment& segment_;
  ProcessId self_;
  Mailbox& own_;
  Wakeup wakeup_;
  // The index is the ProcessId.
  std::vector<Peer> peers_;
  // The inbox and the fragment ring come first, and then the fastboxes in the order in which they were
  // opened.
  std::array<RingReader, 2 + fastboxes_per_process> readers_;
  std::size_t open_rings_ = 2;
};

}  // namespace berth::runtime::shm
