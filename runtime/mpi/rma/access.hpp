#pragma once

#include <memory>
#include <optional>

#include "runtime/mpi/messages/transfer.hpp"

namespace berth::mpi {

// One read or change of a window's memory. Every call that communicates is one of these.
struct Access {
  // MPI_REPLACE for a put, and MPI_NO_OP for a get.
  MPI_Op op;
  // No other atomic access to the window may see it half done.
  bool atomic;
  // The bytes that it touches, from the start of `target`.
  std::size_t size;
  Data target;
  Data operand{};
  // Where the old value goes.
  std::optional<Data> result{};
  // If there is one, the target changes only if it has this value.
  const std::byte* expected = nullptr;
};

// All its data must be in this process's memory. `element` is the predefined type that it is made of.
void apply(const Access& access, MPI_Datatype element);

// What a target sends back.
struct Reply {
  Reply(const Data& data, const Envelope& envelope) : transfer(data, envelope), type(data.type) {}

  Transfer transfer;
  // The program may free it meanwhile.
  TypeRef type;
};

enum class Lock : std::uint8_t { none, shared, exclusive, assumed };

// The way to the memory of a window's ranks.
class Route {
 public:
  virtual ~Route() = default;

  // The operand may be changed at once. Null, or what the result waits for.
  virtual std::shared_ptr<const Reply> start(int rank, const Access& access) = 0;
  // Has the accesses so far take effect at the target. await() tells when they have.
  virtual void request_flush(int rank) = 0;
  // For all that the rank has to send back.
  virtual void await(int rank) = 0;
  // Locks are granted in the order of asking.
  virtual void lock(int rank, Lock kind) = 0;
  // It also flushes, and await() tells when both are done.
  virtual void unlock(int rank, Lock kind) = 0;
};

}  // namespace berth::mpi
