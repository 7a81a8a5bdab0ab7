#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/mpi/fortran_hooks.hpp"
#include "runtime/mpi/messages/transfer.hpp"

namespace berth::runtime::mpi {

// What a request stands for if that is not a single message: a nonblocking or persistent collective, a
// partitioned message, a one-sided access or a generalized request.
class CompoundOperation {
 public:
  virtual ~CompoundOperation() = default;

  // MPI_Start calls this, so only a persistent operation needs it.
  virtual void start() {}
  virtual bool finished() const = 0;
  // An operation may have messages of its own in progress even while its request is inactive.
  virtual bool can_be_destroyed() const { return true; }
  // Says in words what the operation is waiting for.
  virtual std::string awaited() const = 0;
  // Fills in the status, which may be null, of an operation that has finished. It throws the operation's
  // Failure, if it had one.
  virtual void report(Status* status);
  // Is called when the program has let go of the request, whether or not it has finished. It may throw.
  virtual void release() {}
  virtual void cancel() { fail(MPI_ERR_REQUEST, "this kind of request cannot be cancelled"); }
};

// A receive, or one of MPI's send modes. A ready send is treated as a standard one.
enum class RequestMode : std::uint8_t { receive, standard, synchronous, buffered };

// Passes a request's events on to the Fortran library.
class RequestObserver {
 public:
  RequestObserver(RequestCallback* callback, void* state) : callback_(callback), state_(state) {}
  RequestObserver(const RequestObserver&) = delete;
  RequestObserver& operator=(const RequestObserver&) = delete;
  ~RequestObserver() { tell(RequestEvent::destroyed); }

  void tell(RequestEvent event) const { callback_(state_, event); }

 private:
  RequestCallback* callback_;
  void* state_;
};

// What an MPI_Request stands for.
struct Request {
  Request(RequestMode mode, const Data& data, const Envelope& envelope, MPI_Comm comm)
      : transfer(data, envelope), comm(comm), mode(mode), type(data.type) {}

  bool finished() const { return transfer.finished() && (!operation || operation->finished()); }

  Transfer transfer;
  MPI_Comm comm;
  RequestMode mode;
  // Only a persistent request can be inactive.
  bool active = true;
  // A persistent request keeps its envelope here, because a receive overwrites the one in its Transfer.
  std::optional<Envelope> persistent_envelope;
  // This keeps the datatype alive, since the program may free it before the request is done.
  TypeRef type;
  // This may own the buffers, so it comes before the operation and outlives it.
  std::unique_ptr<RequestObserver> observer;
  std::unique_ptr<CompoundOperation> operation;
};

// All operations that complete at once and have an empty status share this handle, so they allocate nothing.
inline constexpr MPI_Request completed_request{0x6c000001};

MPI_Request request_for(std::unique_ptr<CompoundOperation> operation);
// Makes an inactive request, which MPI_Start starts.
MPI_Request persistent_request(std::unique_ptr<CompoundOperation> operation);
// Makes a request that is already complete, and whose status shows that many bytes.
MPI_Request finished_request(std::size_t bytes);

// Waits for those sends that the program has freed while they were in progress, and that `matters` selects.
void await_abandoned_sends(const std::function<bool(const Request&)>& matters);

}  // namespace berth::runtime::mpi
