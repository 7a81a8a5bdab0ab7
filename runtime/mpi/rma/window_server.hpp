#pragma once

#include <limits>
#include <list>
#include <unordered_map>

#include "runtime/mpi/rma/window.hpp"

namespace berth::mpi {

// What an origin asks of a target. For an access it is followed by its runs, the operand and the expected
// value.
struct alignas(std::max_align_t) Order {
  enum Action : std::uint8_t { access, flush, lock, unlock };
  struct Run {
    Address address;
    std::size_t length;
  };

  Action action;
  Lock lock_kind = Lock::none;
  bool compares = false;
  MPI_Win window = MPI_WIN_NULL;
  // Negative for no reply.
  int reply_tag = -1;
  MPI_Op op = MPI_NO_OP;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  std::size_t runs = 0;
  std::size_t size = 0;
};

// Carries out the orders for all of this process's windows, each origin's in order, during any MPI call.
class WindowServer final : public Task {
 public:
  using Bytes = std::vector<std::byte>;

  // It runs while anyone holds it.
  static std::shared_ptr<WindowServer> shared();

  static Envelope envelope(ProcessId other, int tag) {
    return on_channel({other, {0, 0, tag}}, Channel::one_sided);
  }
  int next_reply_tag() { return last_reply_tag_ = last_reply_tag_ % std::numeric_limits<int>::max() + 1; }
  void send_order(ProcessId to, Bytes order) { send(envelope(to, order_tag), std::move(order)); }

  bool advance() override;
  // Until all that it has sent has been received.
  void await_sends();

 private:
  static constexpr int order_tag = 0;

  struct Parcel {
    Parcel(Bytes content, const Envelope& envelope)
        : bytes(std::move(content)), transfer(raw_data(bytes.data(), bytes.size()), envelope) {}

    Bytes bytes;
    Transfer transfer;
  };

  // One origin's orders, oldest first. Only the first few get a buffer, or a fast origin would fill this
  // process's memory with the data of long ones.
  struct Incoming {
    std::list<Parcel> receiving;
    std::size_t bytes_receiving = 0;
    std::list<std::unique_ptr<Arrival>> waiting;
  };

  bool serve(Incoming& orders);
  void send(const Envelope& to, Bytes bytes);
  void carry_out(const Parcel& parcel);
  void grant_locks(LockQueue& queue);

  std::unordered_map<ProcessId, Incoming> incoming_;
  std::list<Parcel> outgoing_;
  int last_reply_tag_ = order_tag;
};

}  // namespace berth::mpi
