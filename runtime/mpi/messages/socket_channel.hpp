#pragma once

#include <chrono>
#include <climits>
#include <deque>
#include <functional>
#include <list>
#include <map>

#include "runtime/bootstrap/process.hpp"
#include "runtime/mpi/messages/packets.hpp"
#include "runtime/transport/tcp/frame_stream.hpp"

namespace berth::runtime::mpi {

// Names a process in every job. A ProcessId beyond the job's own ranks means something to one process only.
struct ProcessName {
  JobId job;
  std::int64_t rank;

  auto operator<=>(const ProcessName&) const = default;
};

// What a process of another job needs in order to send to this one.
struct Contact {
  ProcessName name;
  Secret secret;
  // The extra bytes leave the struct without padding, so that no undefined byte is sent.
  std::array<char, HOST_NAME_MAX + 6> host;
  std::uint16_t port;
};

// Carries packets to and from the processes of other jobs, which MPI_Comm_spawn or MPI_Comm_connect has
// brought in. Each gets the next free ProcessId.
//
// A process opens a TCP connection when it first sends to a peer, and only sends on it. So two processes that
// start to send at the same time need not agree on anything. A connection starts with the receiver's secret
// and the sender's Contact, and ends with a closing frame. If it ends without one, the sender has died, and
// this job is ended too, as MPI requires of connected processes.
class SocketChannel {
 public:
  // `peer_added` is called whenever a new ProcessId has come into use.
  SocketChannel(const Process& process, Network::Handlers handlers, std::function<void()> peer_added);

  const Contact& own_contact() const { return own_; }
  const ProcessName& name_of(ProcessId process) { return peer(process).contact.name; }
  // Returns the process's id. It counts as connected until disconnect().
  ProcessId connect(const Contact& contact);
  // Opens the connection now, so that the peer will notice if this process dies.
  void open_connection(ProcessId to) { send_state(to); }
  // The closing frame may still have to leave afterwards, which is_busy() shows.
  void disconnect(ProcessId process);
  void disconnect_from_all();

  // Returns false if the packet must wait for earlier ones to leave.
  template <class Fill>
  bool try_send(ProcessId to, PacketKind kind, MatchHeader header, std::size_t length, Fill&& fill) {
    std::byte* const payload = start_packet(to, kind, header, length);
    if (payload == nullptr) return false;
    fill(payload);
    flush(to);
    return true;
  }
  // Returns false if the last packet to the peer has left already. Otherwise poll() reports when it has.
  bool set_owner_of_last_packet(ProcessId to, void* owner);
  bool poll();
  bool is_busy() const { return !sending_.empty(); }

  void throttle(ProcessId sender, bool throttled);
  bool is_throttled_by(ProcessId receiver) { return peer(receiver).throttles_this_process; }

  // The launcher sees only its own job, and so must not take a wait for another job for a deadlock. A caller
  // holds one of these during such a wait, if it has no connected peer to wait for yet.
  class WaitForOtherJob {
   public:
    explicit WaitForOtherJob(SocketChannel& channel) : count_(channel.waits_for_other_job_) { ++count_; }
    WaitForOtherJob(const WaitForOtherJob&) = delete;
    WaitForOtherJob& operator=(const WaitForOtherJob&) = delete;
    ~WaitForOtherJob() { --count_; }

   private:
    int& count_;
  };
  bool may_hear_from_other_job() const;

 private:
  enum class FrameKind : std::uint32_t { packet, throttle, release, disconnected, finalized };
  struct FrameHeader {
    FrameKind frame;
    std::uint32_t packet_kind = 0;
    MatchHeader match{};
    // This keeps the payload aligned for any type.
    std::array<std::uint32_t, 3> padding{};
  };
  struct Owner {
    // The packet has left when the stream has sent this much.
    std::uint64_t end;
    void* owner;
  };
  struct Peer {
    Contact contact;
    bool is_connected = true;
    std::optional<tcp::FrameStream> stream;
    // The stream is closed as soon as its closing frame has left.
    bool is_closing = false;
    // Where the last packet in the stream ends. To lose the other frames does no harm.
    std::uint64_t packets_end = 0;
    std::deque<Owner> owners;
    bool throttles_this_process = false;
    bool is_throttled = false;
  };
  struct Incoming {
    tcp::FrameStream stream;
    std::optional<ProcessId> sender;
    bool has_ended = false;
  };

  Peer& peer(ProcessId process) { return peers_[static_cast<std::size_t>(process - pmi_.size())]; }
  ProcessId id_for(const Contact& contact);
  std::byte* append(ProcessId to, const FrameHeader& header, std::size_t length);
  std::byte* start_packet(ProcessId to, PacketKind kind, MatchHeader header, std::size_t length);
  void send_state(ProcessId to);
  void close_connection(ProcessId to, FrameKind kind);
  void flush(ProcessId to);
  bool advance_output(ProcessId to);
  bool poll_input();
  bool read(Incoming& incoming);
  void handle(Incoming& incoming, std::span<const std::byte> frame);
  [[noreturn]] void abort_for(ProcessId process, const std::string& cause);

  const PmiClient& pmi_;
  RankRecord& record_;
  Network::Handlers handlers_;
  std::function<void()> peer_added_;
  tcp::GuardedListener listener_;
  Contact own_;
  std::deque<Peer> peers_;
  std::map<ProcessName, ProcessId> ids_;
  std::list<Incoming> incoming_;
  // The peers whose streams have something left to do.
  std::vector<ProcessId> sending_;
  int waits_for_other_job_ = 0;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace berth::runtime::mpi
