#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/transport/shm/segment.hpp"
#include "runtime/transport/shm/send_pool.hpp"
#include "runtime/transport/shm/store_choice.hpp"
#include "runtime/transport/shm/wakeup.hpp"

namespace berth::runtime::shm {

// A packet for Endpoint::try_send_long().
struct LongPacket {
  std::uint8_t kind;
  MatchHeader header;
  std::size_t length;
  // `write(destination, start, length)` writes that part of the payload.
  std::function<void(std::byte*, std::size_t, std::size_t)> write;
  // The payload, if it lies in one piece and may be written with non-temporal stores.
  const std::byte* contiguous = nullptr;
  // With this, packets of that kind may go ahead while the payload is being written, so that the receiver
  // can start to copy. Each has the same header, and as its payload what has been written so far. The
  // receiver may get all of them, some or none.
  std::optional<std::uint8_t> partial_kind;
};

// Sends and receives one process's packets through the segment's rings. No call blocks, locks or allocates.
//
// A sender starts out in the receiver's inbox, which all senders share. After 64 packets it takes one of the
// receiver's fastboxes, and keeps it until the receiver needs it for a busier sender (fastboxes.cpp). A long
// payload lies in the sender's pool, and only a reference to it goes through the ring (long_packets.cpp).
class Endpoint {
 public:
  static constexpr std::size_t largest_packet = Inbox::largest_payload;
  // A longer payload is better sent with try_send_long().
  static constexpr std::size_t largest_short_packet = 4096;

  // The kinds of the Endpoint's own packets. The layer above may use any lower kind.
  enum OwnKind : std::uint8_t {
    pool_reference = 251,
    fastbox_opened,
    fastbox_wanted,
    fastbox_recalled,
    fastbox_returned
  };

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
    return receiver.has_fastbox && length <= Fastbox::largest_payload &&
           send_in(receiver.fastbox.claim(length), *receiver.mailbox, kind, header, length, fill);
  }

  // The same as try_send(), but faster for a long payload.
  bool try_send_long(ProcessId to, const LongPacket& packet);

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
          if (!(packet.kind < pool_reference ? handler(packet)
                                             : handle_own(packet, reader, std::ref(handler))))
            left = 0;
        });
      }
    }
    return any;
  }

  // The ring that carries the sender's next packets, or null if the sender has no fastbox here. A caller that
  // reads this ring itself must use consume(), and must leave packets of an OwnKind to poll().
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
  StoreChoice& store_choice() { return store_choice_; }

 private:
  using PacketHandler = std::function<bool(const Packet&)>;
  // The limit is for each ring, so that one busy sender cannot starve the others.
  static constexpr int max_packets_per_poll = 64;

  struct Peer {
    Mailbox* mailbox = nullptr;
    // The flag with which the peer throttles this process.
    const std::atomic<bool>* throttled = nullptr;
    FastboxWriter fastbox;
    bool has_fastbox = false;
    // The packets that have gone to its inbox since this process last tried to take a fastbox.
    std::uint32_t sent_to_inbox = 0;
    RingReader* incoming_fastbox = nullptr;
  };

  // One of this process's fastboxes that a sender has taken.
  struct OpenFastbox {
    ProcessId sender;
    int number;
    // How many packets it had carried when recall_idle_fastboxes() last looked.
    std::uint32_t packets_at_last_look;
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

  // These are in endpoint.cpp.
  RingEntry claim_slowly(Peer& receiver, std::size_t length);
  RingEntry claim_in_inbox(Mailbox& mailbox, std::size_t length);
  bool handle_own(Packet packet, const RingReader& reader, const PacketHandler& handler);

  // These are in fastboxes.cpp.
  void try_take_fastbox(Peer& receiver);
  bool try_return_fastbox(Peer& receiver);
  void open_fastbox(ProcessId sender, int number);
  void close_fastbox(ProcessId sender, const PacketHandler& handler);
  void recall_idle_fastboxes();

  // These are in long_packets.cpp.
  bool try_send_in_pool(ProcessId to, const LongPacket& packet, std::size_t offset);
  bool deliver_from_pool(Packet packet, const RingReader& reader, const PacketHandler& handler);

  const Segment& segment_;
  ProcessId self_;
  Mailbox& own_;
  Wakeup wakeup_;
  // The index is the ProcessId.
  std::vector<Peer> peers_;
  // The inbox comes first, and the open fastboxes follow without a gap. The two arrays have the same order.
  std::size_t open_rings_ = 1;
  std::array<RingReader, 1 + fastboxes_per_process> readers_;
  std::array<OpenFastbox, 1 + fastboxes_per_process> open_fastboxes_{};
  std::uint32_t inbox_packets_at_last_look_ = 0;
  SendPool pool_;
  StoreChoice store_choice_;
};

}  // namespace berth::runtime::shm
