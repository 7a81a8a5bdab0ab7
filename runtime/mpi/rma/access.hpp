#pragma once

#include <memory>
#include <optional>

#include "runtime/mpi/messages/transfer.hpp"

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
  std::optional<Data> result{};
  // In a compare-and-swap, the target changes only if it has this value.
  const std::byte* expected = nullptr;
};

// Carries out an access whose data is all in this process's memory. `element` is the predefined type that it
// is made of.
void apply(const Access& access, MPI_Datatype element);

// The origin's receive for what a target sends back.
struct Reply {
  Reply(const Data& data, const Envelope& envelope) : transfer(data, envelope), type(data.type) {}

  Transfer transfer;
  // This keeps the datatype alive, since the program may free it meanwhile.
  TypeRef type;
};

// `nocheck` is a lock that was not really taken, because the program gave MPI_MODE_NOCHECK.
enum class Lock : std::uint8_t { none, shared, exclusive, nocheck };

// How an origin reaches the memory of a window's ranks: directly (memory_route.cpp), or by asking the target
// (message_route.cpp).
class Route {
 public:
  virtual ~Route() = default;

  // The operand may be changed as soon as this returns. It returns null if the result is already there.
  virtual std::shared_ptr<const Reply> start(int rank, const Access& access) = 0;
  // Starts to make the accesses so far complete at the target. They are when await() returns.
  virtual void request_flush(int rank) = 0;
  // Waits for all the replies that the rank owes.
  virtual void await(int rank) = 0;
  // Locks are granted in the order of asking.
  virtual void lock(int rank, Lock kind) = 0;
  // Takes a shared lock on every rank. While it waits for one, it holds none on a higher rank. Otherwise two
  // such calls could each wait behind an exclusive lock that waits for the other.
  virtual void lock_all() = 0;
  // This also flushes. Both are done when await() returns.
  virtual void unlock(int rank, Lock kind) = 0;
};

}  // namespace berth::runtime::mpi
