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
    Route& route = route_to(to);
    const auto send_in = [&](const Slot& slot) {
      if (slot.cell == nullptr) return false;
      fill(slot.payload);
      deliver(slot, *route.mailbox, kind, label, length);
      return true;
    };
    return (route.has_lane && send_in(route.lane.claim(length))) || send_in(claim_slowly(route, length));
  }

  // For the pieces of long messages. They keep their order among themselves, but not with other packets.
  template <class Fill>
  bool try_send_bulk(ProcessId to, std::uint8_t kind, std::size_t length, Fill&& fill) {
    Mailbox& mailbox = *route_to(to).mailbox;
    const Slot slot = claim_in_inbox(mailbox, length);
    if (slot.cell == nullptr) return false;
    fill(slot.payload);
    deliver(slot, mailbox, kind, {}, length);
    return true;
  }

  // Hands over at most one packet from each ring. False if there was none.
  template <class Handler>
  bool poll(Handler&& handler) {
    bool any = false;
    for (std::size_t ring = 0; ring < open_rings_; ++ring) {
      if (!readers_[ring].has_packet()) continue;
      any = true;
      readers_[ring].consume([&](const Packet& packet) {
        packet.kind == lane_opened ? read_lane(packet.label.tag) : handler(packet);
      });
      // Not for each free cell, or all the senders would wake to fight over it.
      if (own_.watched.load(std::memory_order_relaxed) && !readers_[ring].has_packet()) [[unlikely]] {
        wake_watchers(own_);
      }
    }
    return any;
  }

  Mailbox& mailbox_of(ProcessId member) { return *route_to(member).mailbox; }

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
  struct Route {
    Mailbox* mailbox = nullptr;
    SoleWriter lane;
    bool has_lane = false;
    // Taken, but the receiver has not been told yet.
    int lane_number = -1;
    std::uint32_t sent_to_inbox = 0;
  };

  // There is no fence between the store and the load, since one would stall each send for a line
  // transfer. So a receiver that is just falling asleep can be missed, and its sleep has a time limit.
  void deliver(const Slot& slot, Mailbox& mailbox, std::uint8_t kind, Label label, std::size_t length) const {
    publish(slot, self_, kind, label, length);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (mailbox.sleep.load(std::memory_order_relaxed) != Sleep::awake) [[unlikely]] {
      wake(mailbox);
    }
  }

  Route& route_to(ProcessId member) { return routes_[static_cast<std::size_t>(member)]; }
  Slot claim_slowly(Route& route, std::size_t length);
  Slot claim_in_inbox(Mailbox& mailbox, std::size_t length);
  void open_lane(Route& route);
  void read_lane(int number);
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
