#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/mpi/messages/flow_control.hpp"
#include "runtime/mpi/messages/matcher.hpp"
#include "runtime/mpi/messages/statistics.hpp"
#include "runtime/mpi/messages/transports.hpp"

// messages/ matches messages to receives, and moves their data. Everything in MPI that does not use shared
// memory directly is built on it.
//
//   progress_engine.hpp  polls, and waits. Every blocking call ends up here
//   protocol.hpp         the eager and rendezvous protocols. transfer.hpp has their table of states
//   matcher.hpp          the queues of posted receives and of unexpected messages
//   transports.hpp       sends a packet through shared memory, the network or a socket
//
// A message of up to 64 KiB is eager: it goes in one packet, and its send is then complete. If no receive is
// posted, the receiver keeps a copy as an unexpected message. On one machine, partial packets tell the
// receiver how much of a long eager message has been written, so that both sides copy at once.
//
// A longer or synchronous message goes by rendezvous. So does a short one while its receiver has too many
// unexpected messages (flow_control.hpp). The sender sends an RTS. When a receive matches that, the data
// moves in one of three ways:
//
//   by fragments             by a direct copy                      by a direct network transfer
//
//   sender     receiver      sender             receiver           sender             receiver
//     -- RTS ------->          -- RTS --------------->               -- RTS --------------->
//     <------- CTS --                      reads the data                       posts its buffer
//     -- fragment -->          <--------------- FIN --               <-------- direct CTS --
//     -- fragment -->                                                == the data ==========>
//                                                                  The last two repeat for each 16 MiB.
//
// The last two ways need a long, contiguous send buffer. If that came from MPI_Alloc_mem, the receiver maps
// it, and always copies directly, even a message that could have been eager. Any other buffer it can read
// only by cross-memory attach. Fragments are faster than that while the sender has a CPU and is in an MPI
// call, because both sides then copy at once. So the receiver asks for them unless ranks outnumber CPUs.
// While none comes, it reads the message from its end (fragments.cpp). Such a send ends with a FIN, which may
// come before the last fragment has gone.
//
// These always hold:
//  - Messages do not overtake each other. Eager and RTS packets leave a peer's outbox in the order of the
//    sends, and each transport keeps that order.
//  - No call of the Protocol blocks. What has no room now waits in a queue, and a later poll sends it.
//  - Data moves only during MPI calls. There is no progress thread.
namespace berth::runtime::mpi {

// Whether the call that starts a receive then waits for it, or returns to the program. One that returns reads
// a long message at once if its RTS is there, so that the sender need not wait while the program computes.
enum class Caller : std::uint8_t { waits, returns };

class Protocol {
 public:
  // This is collective.
  explicit Protocol(Process& process);

  // Sends a short message to a process on this machine, with no Transfer. Returns false, having done nothing,
  // if that is not possible now. The caller then uses start_send().
  bool try_send_eager(const Data& data, const Envelope& envelope) {
    const std::size_t size = data.size();
    const ProcessId to = envelope.peer;
    const auto fill = [&](std::byte* payload) { data.pack(0, payload, size); };
    if (!is_short_and_eager(size) || to == no_process || transports_.is_remote(to) ||
        !peer(to).outbox.empty() || transports_.endpoint().is_throttled_by(to) ||
        !transports_.try_send_on_machine(to, PacketKind::eager, envelope.header, size, fill)) {
      return false;
    }
    count_send(to, size, Statistics::SendKind::eager);
    return true;
  }

  void start_send(Transfer& send, bool synchronous = false);
  void start_receive(Transfer& receive, Caller caller = Caller::waits);
  void cancel(Transfer& transfer);
  // Returns the oldest unexpected message that the pattern matches, or null.
  UnexpectedMessage* probe(const Envelope& pattern) { return matcher_.find_unexpected(pattern); }
  // Receives a message that probe() has found and Matcher::take() has removed.
  void receive_matched(Transfer& receive, std::unique_ptr<UnexpectedMessage> message, Caller caller);

  // The next four are fast paths (point_to_point/fast_paths.hpp). They handle only an eager message in a
  // fastbox, and otherwise do nothing.

  bool try_send_in_fastbox(const std::byte* bytes, std::size_t size, ProcessId to, MatchHeader header) {
    shm::Endpoint& endpoint = transports_.endpoint();
    if (!is_short_and_eager(size) || transports_.is_remote(to) || peer(to).backlogged || statistics_ ||
        endpoint.is_throttled_by(to) ||
        !endpoint.try_send_in_fastbox(to, static_cast<std::uint8_t>(PacketKind::eager), header, size,
                                      [&](std::byte* payload) { copy_bytes(payload, bytes, size); })) {
      return false;
    }
    transports_.record().count_sent();
    return true;
  }
  // Receives without posting a receive, which is right only if no other receive or message could come first.
  // `spin(condition)` waits briefly for the packet, and `deliver(packet)` copies it out.
  template <class Spin, class Deliver>
  bool try_receive_in_fastbox(const Envelope& wanted, std::size_t capacity, Spin&& spin, Deliver&& deliver) {
    return matcher_.is_surely_empty() && take_from_fastbox<false>(wanted, capacity, spin, deliver);
  }
  // The same for a posted receive, if it is the oldest. The caller must then destroy the Transfer.
  template <class Spin, class Deliver>
  bool try_finish_in_fastbox(const Transfer& receive, Spin&& spin, Deliver&& deliver) {
    return matcher_.is_surely_oldest(receive) &&
           take_from_fastbox<true>(receive.envelope, receive.data.size(), spin, deliver);
  }
  // The same again, but it leaves the Transfer finished.
  template <class Spin>
  void finish_in_fastbox_if_next(Transfer& receive, Spin&& spin) {
    try_finish_in_fastbox(receive, spin, [&](const Packet& packet) {
      receive.unlink();
      receive_eager(receive, {packet.sender, packet.header}, packet.payload, packet.length);
    });
  }
  // A shorter start_receive(), for a receive without wildcards while there are no unexpected messages.
  void post_exact_receive(Transfer& receive) {
    receive.state = Transfer::State::posted;
    matcher_.post_exact(receive);
  }

  // The ProgressEngine calls these four. Each returns false if it found nothing to do.

  bool poll_machine() {
    return transports_.poll_machine([this](const Packet& packet) { return handle(packet); });
  }
  bool poll_remote() { return transports_.poll_remote(); }
  bool send_backlog();
  // Call this one only when no packet is waiting.
  bool read_from_slow_senders();

  // Whether any packet is waiting for room.
  bool has_backlog() const { return !backlogged_.empty(); }
  // Whether it is waiting for fragments of a message that it could read itself.
  bool has_readable_senders() const { return !readable_senders_.empty(); }
  // Whether anything has yet to leave this process, or to arrive in a direct transfer.
  bool is_busy() const { return has_backlog() || transports_.is_busy(); }
  std::size_t unexpected_bytes() const { return budget_.total(); }
  bool throttles_any() const { return budget_.throttles_any(); }
  // Returns "" unless mpirun was asked for statistics.
  std::string statistics() const;

  Transports& transports() { return transports_; }
  Matcher& matcher() { return matcher_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Peer {
    // The transfers that have a packet to send, other than a fragment, in order.
    List<Transfer> outbox;
    // Both sides keep these two queues in the order of the CTS packets, and only the first transfer moves.
    List<Transfer> sending_fragments;
    List<Transfer> receiving_fragments;
    // How many direct receives from the peer are under way or queued.
    int direct_receives = 0;
    List<Transfer> queued_direct_receives;
    std::vector<RequestId> cancels_to_acknowledge;
    // Whether the peer is in `backlogged_`.
    bool backlogged = false;
    // Whether it is in `readable_senders_`.
    bool is_readable = false;
    // Since when this process has been idle, and has had no fragment from the peer.
    std::optional<Clock::time_point> waiting_since;
    // The receive that the peer's partial eager packets have matched.
    Transfer* receiving_eager = nullptr;
  };

  static bool is_short_and_eager(std::size_t size) {
    return size <= shm::Endpoint::largest_short_packet && size <= threshold(Threshold::eager_limit);
  }

  static void receive_eager(Transfer& receive, const Envelope& envelope, const std::byte* payload,
                            std::size_t size) {
    receive.envelope = envelope;
    receive.message_size = size;
    receive.state = Transfer::State::done;
    receive.data.unpack(0, payload, receive.bytes_to_receive());
  }

  Peer& peer(ProcessId process) { return peers_[process]; }

  // A posted receive `may_be_stream`: a program that posts several usually has several messages coming.
  template <bool may_be_stream, class Spin, class Deliver>
  bool take_from_fastbox(const Envelope& wanted, std::size_t capacity, Spin&& spin, Deliver&& deliver) {
    if (statistics_ || transports_.is_remote(wanted.peer)) return false;
    shm::RingReader* const fastbox = transports_.endpoint().fastbox_from(wanted.peer);
    if (fastbox == nullptr || !spin([fastbox] { return fastbox->has_packet(); })) return false;
    const shm::Cell& cell = fastbox->next_cell();
    if (cell.kind != static_cast<std::uint8_t>(PacketKind::eager) ||
        cell.header.context != wanted.header.context || cell.header.tag != wanted.header.tag ||
        cell.length > capacity) {
      return false;
    }
    if (may_be_stream) fastbox->prefetch();
    transports_.endpoint().consume(*fastbox, deliver);
    transports_.record().count_received();
    return true;
  }

  void count_send(ProcessId to, std::size_t size, Statistics::SendKind kind) {
    if (statistics_) [[unlikely]] {
      statistics_->count_send(to, size, kind);
    }
  }
  void count_receive(std::size_t size, Statistics::ReceiveKind kind) {
    if (statistics_) [[unlikely]] {
      statistics_->count_receive(size, kind);
    }
  }

  // These are in protocol.cpp.
  void add_peer();
  bool handle(const Packet& packet);
  void dispatch(Packet packet);
  void handle_long_eager(const Packet& packet);
  UnexpectedMessage& keep_unexpected(const Packet& packet, std::size_t size,
                                     std::span<const std::byte> payload);
  void discard_unexpected(std::unique_ptr<UnexpectedMessage> message);
  void send_or_queue(Transfer& transfer);
  bool try_send_queued(Transfer& transfer);
  bool try_send_queued_eager(Transfer& send);
  void note_backlog(ProcessId process);
  void finish_with_last_packet(Transfer& transfer);

  // These are in rendezvous.cpp.
  bool try_send_header(ProcessId to, PacketKind kind, MatchHeader match, RendezvousHeader header);
  const shm::AllocationName* allocation_to_map(const Transfer& send) const;
  bool try_send_rts_or_cancel(Transfer& send, PacketKind kind);
  void handle_rts(const Packet& packet);
  void answer_rts(Transfer& receive, const Envelope& envelope, RendezvousHeader rts,
                  std::span<const std::byte> allocation, Caller caller);
  bool try_copy_from_allocation(Transfer& receive, const std::byte* buffer,
                                std::span<const std::byte> allocation);
  bool try_send_reply(Transfer& receive);
  void handle_cts(const Packet& packet);
  void start_direct_receive(Transfer& receive);
  void send_direct_cts(Transfer& receive);
  void handle_direct_cts(const Packet& packet);
  void handle_network_completion(Transfer& transfer);
  void handle_cancel(const Packet& packet);
  static void finish_send(const Packet& reply, Transfer::State outcome);

  // These are in fragments.cpp.
  bool try_send_fragment(Transfer& send);
  static void await_fin(Transfer& send);
  void expect_fragments(Transfer& receive);
  void handle_fragment(const Packet& packet);
  void finish_if_whole(Transfer& receive);
  void read_from_end(Transfer& receive, std::size_t most);

  Transports transports_;
  // It is null unless mpirun was asked for statistics.
  std::unique_ptr<Statistics> statistics_;
  PeerTable<Peer> peers_;
  // The peers for which something is waiting to be sent.
  std::vector<ProcessId> backlogged_;
  // The peers from which this process expects fragments that it could read itself.
  std::vector<ProcessId> readable_senders_;
  std::uint64_t last_fragment_tag_ = 0;
  Matcher matcher_;
  UnexpectedBudget budget_;
};

}  // namespace berth::runtime::mpi
