#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "runtime/transport/shm/segment.hpp"

namespace berth::shm {

// One process's end of the shared-memory transport. No call blocks, locks or allocates.
class Endpoint {
 public:
  static constexpr std::size_t largest_packet = Lane::largest_payload / 2;
  static constexpr std::size_t largest_bulk_packet = Inbox::largest_payload / 4;
  // The layer above may use any other kind.
  static constexpr std::uint8_t lane_opened = 255;

  Endpoint(const Segment& segment, ProcessId self);

  // `fill(destination)` writes the payload. False if there is no room now.
  // A receiver gets one sender's packets in order.
  template <class Fill>
  bool try_send(ProcessId to, std::uint8_t kind, Label label, std::size_t length, Fill&& fill) {
    if (try_send_in_lane(to, kind, label, length, fill)) return true;
    Route& route = route_to(to);
    return send_in(claim_slowly(route, length), *route.mailbox, kind, label, length, fill);
  }

  // The same, but false also if this process has no lane there.
  template <class Fill>
  bool try_send_in_lane(ProcessId to, std::uint8_t kind, Label label, std::size_t length, Fill&& fill) {
    Route& route = route_to(to);
    return route.has_lane && send_in(route.lane.claim(length), *route.mailbox, kind, label, length, fill);
  }

  // For the pieces of long messages. They keep their order among themselves, but not with other packets.
  template <class Fill>
  bool try_send_bulk(ProcessId to, std::uint8_t kind, std::size_t length, Fill&& fill) {
    Mailbox& mailbox = *route_to(to).mailbox;
    return send_in(claim_in_inbox(mailbox, length), mailbox, kind, {}, length, fill);
  }

  // Hands over a packet from each ring, and some more while the handler returns true. False if there was
  // none.
  template <class Handler>
  bool poll(Handler&& handler) {
    bool any = false;
    for (std::size_t ring = 0; ring < open_rings_; ++ring) {
      Reader& reader = readers_[ring];
      for (int left = most_in_a_row; left > 0 && reader.has_packet(); --left) {
        any = true;
        consume(reader, [&](const Packet& packet) {
          packet.kind == lane_opened ? read_lane(packet) : void(left = handler(packet) ? left : 0);
        });
      }
    }
    return any;
  }

  // Null, or the ring that has all of the sender's further packets but the bulk ones.
  Reader* lane_from(ProcessId sender) { return route_to(sender).incoming_lane; }
  template <class Handler>
  void consume(Reader& reader, Handler&& handler) {
    reader.consume(handler);
    // Not for each free cell, or all the senders would wake to fight over it.
    if (own_.watched.load(std::memory_order_relaxed) && !reader.has_packet()) [[unlikely]] {
      wake_watchers(own_);
    }
  }

  Mailbox& mailbox_of(ProcessId member) { return *route_to(member).mailbox; }

  // A flag for the flow control of the layer above. Nobody waits for it to change, so it needs no ordering or
  // wake-up.
  void throttle(ProcessId sender, bool throttled) {
    own_.throttled[segment_.place_of(sender)].store(throttled, std::memory_order_relaxed);
  }
  bool is_throttled_by(ProcessId receiver) {
    return route_to(receiver).throttled->load(std::memory_order_relaxed);
  }

  // After a store that the mailbox's owner may be waiting for. There is no fence between that and the load,
  // since one would stall each send for a line transfer. So an owner that is just falling asleep can be
  // missed, and its sleep has a time limit.
  static void alert(Mailbox& mailbox) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (mailbox.sleep.load(std::memory_order_relaxed) != Sleep::awake) [[unlikely]] {
      wake(mailbox);
    }
  }

  // For other things in shared memory than packets. Whoever waits for one tests it with watch(), and whoever
  // changes it then calls alert_watchers(). Both name the same mailbox.
  template <class Condition>
  bool watch(Mailbox& watched, Condition&& met) {
    return met() ||
           (own_.sleep.load(std::memory_order_relaxed) != Sleep::awake && ask_to_be_woken(watched) && met());
  }
  void alert_watchers(Mailbox& watched) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (watched.watched.load(std::memory_order_relaxed)) [[unlikely]] {
      wake_watchers(watched);
    }
  }

  // How many of the job's processes last waited on the CPU that this one is on, itself included.
  int processes_on_cpu();

  // To sleep: announce it, look for work once more, and only then call sleep().
  void announce_sleep();
  // False if it ended by the time limit, and the announcement still stands.
  bool sleep(std::chrono::microseconds longest);
  void cancel_sleep();
  // From another thread.
  void wake_self() { wake(own_); }

 private:
  static constexpr int most_in_a_row = 64;

  struct Route {
    Mailbox* mailbox = nullptr;
    const std::atomic<bool>* throttled = nullptr;
    SoleWriter lane;
    bool has_lane = false;
    // Taken, but the receiver has not been told yet.
    int lane_number = -1;
    std::uint32_t sent_to_inbox = 0;
    Reader* incoming_lane = nullptr;
  };

  template <class Fill>
  bool send_in(const Slot& slot, Mailbox& mailbox, std::uint8_t kind, Label label, std::size_t length,
               Fill&& fill) {
    if (slot.cell == nullptr) return false;
    fill(slot.payload);
    deliver(slot, mailbox, kind, label, length);
    return true;
  }

  void deliver(const Slot& slot, Mailbox& mailbox, std::uint8_t kind, Label label, std::size_t length) const {
    publish(slot, self_, kind, label, length);
    alert(mailbox);
  }

  Route& route_to(ProcessId member) { return routes_[static_cast<std::size_t>(member)]; }
  Slot claim_slowly(Route& route, std::size_t length);
  Slot claim_in_inbox(Mailbox& mailbox, std::size_t length);
  void open_lane(Route& route);
  void read_lane(Packet notice);
  bool ask_to_be_woken(Mailbox& watched);
  void wake_watchers(Mailbox& watched);
  static void wake(Mailbox& mailbox);

  const Segment& segment_;
  ProcessId self_;
  Mailbox& own_;
  std::vector<Route> routes_;
  // The inbox, then the lanes that have been opened.
  std::array<Reader, 1 + lanes_per_process> readers_;
  std::size_t open_rings_ = 1;
  std::atomic<std::uint16_t>* on_this_cpu_ = nullptr;
};

}  // namespace berth::shm
