#pragma once

#include <limits>
#include <list>
#include <unordered_map>

#include "runtime/mpi/rma/window.hpp"

namespace berth::runtime::mpi {

// What an origin asks of a target. In the message for an access, it is followed by the runs of target memory,
// then the operand, and then the value to compare with.
struct alignas(std::max_align_t) RmaRequest {
  // The answer to try_lock_shared is one byte, which is zero if the lock would have had to wait.
  enum Action : std::uint8_t { access, flush, lock, try_lock_shared, unlock };

  Action action;
  Lock lock_kind = Lock::none;
  bool compares = false;
  MPI_Win window = MPI_WIN_NULL;
  // The tag is negative if no reply is wanted.
  int reply_tag = -1;
  MPI_Op op = MPI_NO_OP;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  std::size_t runs = 0;
};

// Carries out the requests for all of this process's windows, each origin's in order, during any MPI call.
class WindowServer final : public ProgressTask {
 public:
  using Bytes = std::vector<std::byte>;

  // Returns the process's one server, which runs as long as any window holds it.
  static std::shared_ptr<WindowServer> shared();

  static Envelope envelope(ProcessId other, int tag) {
    return with_offset({other, {0, 0, tag}}, ContextOffset::one_sided);
  }
  int next_reply_tag() { return last_reply_tag_ = last_reply_tag_ % std::numeric_limits<int>::max() + 1; }
  void send_request(ProcessId to, Bytes request) { send(envelope(to, request_tag), std::move(request)); }

  bool advance() override;
  // Waits until all that it has sent has been received.
  void await_sends();

 private:
  static constexpr int request_tag = 0;

  struct BufferedTransfer {
    BufferedTransfer(Bytes content, const Envelope& envelope)
        : bytes(std::move(content)), transfer(raw_data(bytes.data(), bytes.size()), envelope) {}

    Bytes bytes;
    Transfer transfer;
  };

  // One origin's requests, oldest first. Only the first few get a buffer, or a fast origin would fill this
  // process's memory with the data of long ones.
  struct Incoming {
    std::list<BufferedTransfer> receiving;
    std::size_t bytes_receiving = 0;
    std::list<std::unique_ptr<UnexpectedMessage>> waiting;
  };

  bool serve(Incoming& requests);
  void send(const Envelope& to, Bytes bytes);
  void execute(const BufferedTransfer& buffered);
  void grant_locks(LockQueue& queue);

  std::unordered_map<ProcessId, Incoming> incoming_;
  std::list<BufferedTransfer> outgoing_;
  int last_reply_tag_ = request_tag;
};

}  // namespace berth::runtime::mpi
