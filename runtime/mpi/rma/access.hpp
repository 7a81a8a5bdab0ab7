#pragma once

#include <memory>
#include <optional>

#include "runtime/mpi/messages/transfer.hpp"
#include "runtime/transport/remote/layout.hpp"

namespace berth::runtime::mpi {

// One read or change of a window's memory. Every put, get, accumulate and atomic call becomes one of these.
struct Access {
  // The operation is MPI_REPLACE for a put, and MPI_NO_OP for a get.
  MPI_Op op;
  // No other atomic access to the window may see it half done.
  bool atomic;
  // The bytes that it touches, from the start of `target`.
  std::size_t size;
  Data target;
  Data operand{};
  // Where the old value goes.
  std::optional<Data> result;
  // In a compare-and-swap, the target changes only if it has this value.
  const std::byte* expected = nullptr;
};

// Carries out an access whose data is all in this process's memory. `element` is the predefined type that it
// is made of.
void apply(const Access& access, MPI_Datatype element);

// Returns the memory of the first `size` bytes of the data's packed form, as distances from `base`.
remote::Layout layout_of(const Data& data, std::size_t size, Address base = 0);

// What a target is told of an access from another process, besides its memory and its data.
struct PackedOperation {
  MPI_Op op;
  MPI_Datatype element;
  // If so, the value to compare with follows the operand.
  bool compares;
};
// Carries out such an access on the runs, which are distances from `base`. `old` may be null.
void apply_packed(PackedOperation operation, remote::Runs runs, Address base, const std::byte* operand,
                  std::byte* old);

// An access that still needs the origin's buffers.
class Completion {
 public:
  virtual ~Completion() = default;
  virtual bool finished() const = 0;
  virtual ProcessId target() const = 0;
};
using Pending = std::shared_ptr<const Completion>;

// `nocheck` is a lock that was not really taken, because the program gave MPI_MODE_NOCHECK.
enum class Lock : std::uint8_t { none, shared, exclusive, nocheck };

// How an origin reaches the memory of a window's ranks. window.hpp lists the routes.
class Route {
 public:
  virtual ~Route() = default;

  // Returns null if the operand may be changed, and the result is there, already.
  virtual Pending start(int rank, const Access& access) = 0;
  // Starts to make the accesses so far complete at the target. They are when await() returns.
  virtual void request_flush(int rank) = 0;
  // Waits for all the replies that the rank owes.
  virtual void await(int rank) = 0;
  // Locks are granted in the order of asking.
  virtual void lock(int rank, Lock kind) = 0;
  // Takes a shared lock only if that needs no wait. When await() returns, `answer` is zero if it has not.
  virtual void try_lock_shared(int rank, std::byte& answer) = 0;
  // This also flushes. Both are done when await() returns.
  virtual void unlock(int rank, Lock kind) = 0;
};

}  // namespace berth::runtime::mpi
