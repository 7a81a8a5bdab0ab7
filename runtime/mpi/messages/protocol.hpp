#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "runtime/bootstrap/record_mapping.hpp"
#include "runtime/mpi/messages/deadlock_report.hpp"
#include "runtime/mpi/messages/flow_control.hpp"
#include "runtime/mpi/messages/matcher.hpp"
#include "runtime/mpi/messages/statistics.hpp"
#include "runtime/transport/network/network.hpp"
#include "runtime/transport/shm/direct_copy.hpp"
#include "runtime/transport/shm/endpoint.hpp"
#include "runtime/transport/shm/wait_policy.hpp"

namespace berth::mpi {

// Matches and moves messages. A short one goes whole, at once. A long or synchronous one takes these steps:
//  1. The sender offers it.
//  2. Once there is a receive, the receiver invites the sender to write the second half straight into its
//     buffer, reads the first half itself, and accepts. Either copy may be skipped or fail.
//  3. The sender streams what is still missing through a ring, in pieces. The last piece may be empty.
// A short message takes these steps too while its receiver has too many unexpected ones: see
// flow_control.hpp.
class Messenger {
 public:
  // `network` is null for a job on one machine. `ancestor` is for DirectCopy.
  Messenger(const shm::Segment& segment, Network* network, ProcessId self, int processes, RankRecord& record,
            pid_t ancestor);

  // The fast path: true if the message has gone, with no Transfer needed.
  bool try_send_now(const Data& data, const Envelope& envelope) {
    const std::size_t size = data.size();
    return size <= shm::Endpoint::largest_packet && envelope.peer != no_process &&
           !peer(envelope.peer).remote && peer(envelope.peer).outbox.empty() &&
           !endpoint_.is_throttled_by(envelope.peer) && send_whole<false>(data, envelope, size);
  }

  // For shortcuts.hpp. A try returns false, with nothing done, in all but the plainest case.
  bool try_send_in_lane(const std::byte* bytes, std::size_t size, ProcessId to, Label label) {
    const Peer& receiver = peer(to);
    if (size > shm::Endpoint::largest_packet || receiver.remote || receiver.backlogged || tally_ ||
        endpoint_.is_throttled_by(to) ||
        !endpoint_.try_send_in_lane(to, whole, label, size,
                                    [&](std::byte* payload) { copy_bytes(payload, bytes, size); })) {
      return false;
    }
    record_.count_sent();
    return true;
  }
  // `deliver(packet)` gets the message.
  template <class Deliver>
  bool try_receive_in_lane(ProcessId from, std::uint32_t context, int tag, std::size_t room,
                           Deliver&& deliver) {
    return matcher_.is_idle() && take_from_lane<false>(from, context, tag, room, deliver);
  }
  template <class Deliver>
  bool try_finish_in_lane(const Transfer& receive, Deliver&& deliver) {
    const Envelope& wanted = receive.envelope;
    return matcher_.is_next(receive) && take_from_lane<true>(wanted.peer, wanted.label.context,
                                                             wanted.label.tag, receive.data.size(), deliver);
  }
  bool has_arrivals() const { return matcher_.has_arrivals(); }
  // Without wildcards, and only while there are no arrivals.
  void post_exact_receive(Transfer& receive) {
    receive.step = Transfer::Step::posted;
    matcher_.post_exact(receive);
  }

  // For a wait on shared memory that is likely to end at once.
  template <class Condition>
  bool spin_briefly(Condition&& met) {
    return idler_.spin_briefly(met);
  }

  void start_send(Transfer& send, bool synchronous = false);
  void start_receive(Transfer& receive);
  void cancel(Transfer& transfer);
  Arrival* probe(const Envelope& pattern) { return matcher_.find_arrival(pattern); }
  // For a message that was found by probe() and then taken.
  void receive_taken(Transfer& receive, std::unique_ptr<Arrival> arrival);

  void start_task(Task& task) { tasks_.push_back(task); }

  // `awaited()` says in words what is missing.
  template <class Condition, class Words>
  void wait_until(Condition&& met, Words&& awaited) {
    if (has_threads()) [[unlikely]] {
      return wait_among_threads(std::ref(met), std::ref(awaited));
    }
    for (bool slept_long = false; !met();) {
      if (progress()) {
        idler_.reset();
        slept_long = false;
        continue;
      }
      if (slept_long) [[unlikely]] {
        [&]() __attribute__((noinline, cold)) { report_blocked(awaited()); }
        ();
      }
      slept_long = idler_.pause();
    }
    idler_.reset();
  }

  void wait(const Transfer& transfer) {
    wait_until([&] { return transfer.finished(); }, [&] { return describe_wait(transfer); });
  }

  // Until all that was sent has left this process.
  void flush();
  // Empty unless the launcher asked for them.
  std::string figures() const { return tally_ ? tally_->figures(network_) : ""; }

  // Makes what progress it can without blocking.
  template <class Condition>
  bool test(Condition&& met) {
    if (met()) {
      // The program may be making this call in a loop only so that others get served, as while it polls a
      // window.
      if (++tests_met_at_once_ % 16 == 0) progress();
      return true;
    }
    // Bounded, or a flood from a peer could keep the call from returning.
    for (int pass = 0; pass < passes_per_test; ++pass) {
      if (!progress()) {
        has_threads() ? give_way_to_threads() : idler_.give_way();
        return false;
      }
      if (met()) return true;
    }
    return false;
  }

  // One look for work. False if there was none.
  bool progress() {
    bool any = endpoint_.poll([this](const Packet& packet) { return handle(packet); });
    if (has_chores()) [[unlikely]] {
      any = do_chores() || any;
    }
    return any;
  }

  // For MPI_THREAD_MULTIPLE. A thread that has been in the library must call alert_waiters() as it leaves.
  void allow_threads();
  bool has_threads() const { return waiters_ != nullptr; }
  void alert_waiters();

  shm::Endpoint& endpoint() { return endpoint_; }
  shm::DirectCopy& direct_copy() { return direct_; }
  bool is_remote(ProcessId process) { return peer(process).remote; }
  // Data has moved through shared memory, but in no packet.
  void count_step() { record_.count_sent(), record_.count_received(); }

 private:
  struct Waiter;

  static constexpr int passes_per_test = 1024;
  enum Kind : std::uint8_t {
    whole,
    offer,
    invitation,
    acceptance,
    piece,
    last_piece,
    withdrawal,
    withdrawn,
    clearance,
    credit
  };
  // These are the packets that can become unexpected messages.
  static bool needs_credit(std::uint8_t kind) { return kind == whole || kind == offer; }

  struct Peer {
    // Waiting for room in a ring, in order.
    List<Transfer> outbox;
    // Pieces carry no name: both sides keep these two in the order of acceptance.
    List<Transfer> streaming;
    List<Transfer> filling;
    std::vector<std::uint64_t> withdrawals_to_confirm;
    // Only for a remote peer: what this process has taken of its window, and what it has yet to return.
    std::size_t credit_used = 0;
    std::size_t credit_owed = 0;
    bool throttles_us = false;
    bool backlogged = false;
    bool remote = true;
  };

  Peer& peer(ProcessId process) { return peers_[static_cast<std::size_t>(process)]; }

  bool has_backlog() const { return !backlogged_.empty(); }
  bool has_unfinished() const { return has_backlog() || (network_ != nullptr && network_->busy()); }

  // `may_be_remote` keeps the network out of the fast path's code.
  template <bool may_be_remote = true, class Fill>
  bool send_packet(ProcessId to, Kind kind, Label label, std::size_t length, Fill&& fill) {
    if (may_be_remote && peer(to).remote) {
      // These two answer a packet at once, and have no queue to wait in.
      if (kind != clearance && kind != credit && !network_->has_room(to)) return false;
      if (needs_credit(kind)) {
        if (peer(to).credit_used >= credit_window_) return false;
        peer(to).credit_used += credit_for(length);
      }
      on_network([&] { network_->send(to, kind, label, length, fill); });
    } else if (kind == piece || kind == last_piece ? !endpoint_.try_send_bulk(to, kind, length, fill)
                                                   : !endpoint_.try_send(to, kind, label, length, fill)) {
      return false;
    }
    record_.count_sent();
    return true;
  }

  template <bool may_be_remote = true>
  bool send_whole(const Data& data, const Envelope& envelope, std::size_t size) {
    const bool sent = send_packet<may_be_remote>(envelope.peer, whole, envelope.label, size,
                                                 [&](std::byte* payload) { data.pack(0, payload, size); });
    if (tally_ && sent) [[unlikely]] {
      tally_->count_send(envelope.peer, size, true);
    }
    return sent;
  }

  template <bool may_be_stream, class Deliver>
  bool take_from_lane(ProcessId from, std::uint32_t context, int tag, std::size_t room, Deliver&& deliver) {
    // Now and then the full way serves the other rings. A job with a network always has chores.
    if (++receives_in_lanes_ == 0 || has_chores() || tally_) return false;
    shm::Reader* const lane = endpoint_.lane_from(from);
    if (lane == nullptr || !spin_briefly([lane] { return lane->has_packet(); })) return false;
    const shm::Cell& cell = lane->next_cell();
    if (cell.kind != whole || cell.label.context != context || cell.label.tag != tag || cell.length > room)
      return false;
    if (may_be_stream) lane->prefetch();
    endpoint_.consume(*lane, deliver);
    record_.count_received();
    return true;
  }

  bool has_chores() const { return network_ != nullptr || has_backlog() || !tasks_.empty(); }
  bool do_chores();
  void wait_among_threads(const std::function<bool()>& met, const std::function<std::string()>& awaited);
  void give_way_to_threads();

  void count_receive(std::size_t size, bool expected) {
    if (tally_) [[unlikely]] {
      tally_->count_receive(size, expected);
    }
  }
  void report_blocked(const std::string& awaited);

  // True if it is worth looking for the next packet at once.
  bool handle(const Packet& packet);
  void handle_unusual(Packet packet);
  void handle_piece(const Packet& packet);
  void handle_control(const Packet& packet);
  void accept(Transfer& receive, const Envelope& envelope, Control offered);

  Arrival& keep_unexpected(const Packet& packet, std::size_t size, std::span<const std::byte> payload);
  void discard_unexpected(std::unique_ptr<Arrival> arrival);
  bool is_throttled_by(ProcessId receiver) {
    return peer(receiver).remote ? peer(receiver).throttles_us : endpoint_.is_throttled_by(receiver);
  }
  void tell_throttle(ProcessId sender);
  void send_credit(ProcessId sender);
  void handle_from_network(const Packet& packet);

  bool send_control(ProcessId to, Kind kind, Label label, Control control);
  bool try_next_step(Transfer& transfer);
  void post(Transfer& transfer);
  void note_backlog(ProcessId process);
  bool stream(Transfer& send);
  bool drain_backlog();
  void finish_with_last_packet(Transfer& transfer);

  template <class Work>
  static auto on_network(Work work) -> decltype(work()) {
    try {
      return work();
    } catch (const WireFailure& failure) {
      lose_network(failure);
    }
  }
  [[noreturn]] static void lose_network(const WireFailure& failure);
  bool poll_network();
  void send_clearance(Transfer& receive);
  void handle_clearance(Transfer& send, const Control& control);
  void handle_completion(Transfer& transfer);

  shm::Endpoint endpoint_;
  Network* network_;
  shm::Idler idler_{endpoint_, network_ != nullptr};
  shm::DirectCopy direct_;
  RankRecord& record_;
  // Null unless statistics are wanted.
  std::unique_ptr<Tally> tally_;
  std::vector<Peer> peers_;
  std::vector<ProcessId> backlogged_;
  List<Task> tasks_;
  // Null unless threads are allowed.
  std::shared_ptr<List<Waiter>> waiters_;
  std::thread::id first_thread_ = std::this_thread::get_id();
  bool several_threads_ = false;
  std::uint8_t receives_in_lanes_ = 0;
  std::uint8_t tests_met_at_once_ = 0;
  Matcher matcher_;
  UnexpectedBudget budget_;
  std::size_t credit_window_;
  Network::Handlers network_handlers_;
};

}  // namespace berth::mpi
