#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/shmem/operations.hpp"
#include "runtime/shmem/symmetric_memory.hpp"

namespace berth::runtime::shmem {

// Operations on PEs of other machines, as packets. A PE carries out each sender's in order, so an answer also
// says that all before it are done. A thread does that while the program computes. Any thread may make any
// call.
class Remote {
 public:
  Remote(Network& network, Neighbour own, int pes);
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

  // False if nothing happened.
  bool poll();
  // Whether something has yet to leave, or to be answered.
  bool busy();

 private:
  enum class Kind : std::uint8_t { put, get, atomic, answer };
  struct Request {
    Offset place = 0;
    Strided shape{};
    Atomic atomic{};
    // In the asker's memory. Null if it wants no data.
    std::byte* result = nullptr;
  };
  struct Peer {
    std::uint64_t asked = 0;
    std::uint64_t answered = 0;
    // No question has followed the last write.
    bool unconfirmed = false;
    bool listed = false;
  };
  enum class Sequel { none, unconfirmed, answer };

  Peer& peer(ProcessId pe) { return peers_[static_cast<std::size_t>(pe)]; }
  std::uint64_t send(ProcessId to, Kind kind, const Request& request, Sequel sequel,
                     const std::byte* data = nullptr);
  void send_packet(ProcessId to, Kind kind, Request request, const std::byte* data);
  void await(ProcessId pe, std::uint64_t question);
  void handle(const Packet& packet);
  bool poll_locked();
  void serve();

  std::mutex mutex_;
  Network& network_;
  Neighbour own_;
  Network::Handlers handlers_;
  std::vector<Peer> peers_;
  // All that have unconfirmed writes or open questions, and maybe others.
  std::vector<ProcessId> unsettled_;
  std::uint64_t open_questions_ = 0;
  std::atomic<bool> polled_by_program_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread server_;
};

}  // namespace berth::runtime::shmem
