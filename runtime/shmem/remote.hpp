#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/shmem/operations.hpp"
#include "runtime/shmem/symmetric_memory.hpp"

namespace berth::runtime::shmem {

// Accesses to PEs on other machines, as active messages. A target carries out each sender's requests in
// order, so a reply also confirms all the requests before it. A progress thread serves requests while the
// program computes. Any thread may make any call.
class Remote {
 public:
  Remote(Network& network, PeMapping own, int pes);
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote();

  void put(ProcessId pe, Offset to, const std::byte* from, Strided shape);
  void get(ProcessId pe, std::byte* to, Offset from, Strided shape, When when);
  // `old` may be null.
  void apply(ProcessId pe, Offset place, const Atomic& atomic, void* old, When when);
  // The same, but quiet() does not wait for it.
  void notify(ProcessId pe, Offset place, const Atomic& atomic);
  void quiet();

  // Returns false if nothing happened.
  bool poll();
  // Whether something has yet to leave, or to be answered.
  bool busy();

 private:
  enum class Kind : std::uint8_t { put, get, atomic, reply };
  struct RemoteRequest {
    Offset place = 0;
    Strided shape{};
    Atomic atomic{};
    // Where the reply's data goes, in the origin's memory. It is null if the origin wants no data.
    std::byte* result = nullptr;
  };
  struct Peer {
    // How many replies this PE has asked the peer for, and how many have come.
    std::uint64_t replies_wanted = 0;
    std::uint64_t replies_received = 0;
    // No request for a reply has followed the last write, so quiet() must send one.
    bool unconfirmed = false;
    // Whether the peer is in `unconfirmed_peers_`.
    bool listed = false;
  };
  // How the origin learns that a request is done: not at all, at the next quiet(), or by its own reply.
  enum class Confirmation { none, at_quiet, by_reply };

  Peer& peer(ProcessId pe) { return peers_[static_cast<std::size_t>(pe)]; }
  std::uint64_t send(ProcessId to, Kind kind, const RemoteRequest& request, Confirmation confirmation,
                     const std::byte* data = nullptr);
  void send_packet(ProcessId to, Kind kind, RemoteRequest request, const std::byte* data);
  void await(ProcessId pe, std::uint64_t reply_count);
  void handle(const Packet& packet);
  bool poll_locked();
  void serve();

  std::mutex mutex_;
  Network& network_;
  PeMapping own_;
  Network::Handlers handlers_;
  std::vector<Peer> peers_;
  // The peers that have unconfirmed writes or owe replies, and perhaps some that no longer do.
  std::vector<ProcessId> unconfirmed_peers_;
  std::uint64_t pending_replies_ = 0;
  std::atomic<bool> polled_by_program_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread server_;
};

}  // namespace berth::runtime::shmem
