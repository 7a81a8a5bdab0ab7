#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/mpi/messages/transfer.hpp"

namespace berth::mpi {

// What a request stands for, if that is more than one message.
class Activity {
 public:
  virtual ~Activity() = default;

  virtual bool finished() const = 0;
  virtual std::string awaited() const = 0;
  // Once it has finished. The status may be null. Both may throw a Failure.
  virtual void report(MPI_Status* status);
  // The program has let go of the request, finished or not.
  virtual void release() {}
  virtual void cancel() { fail(MPI_ERR_REQUEST, "this kind of request cannot be cancelled"); }
};

enum class Mode : std::uint8_t { receive, standard, synchronous, buffered };

struct Request {
  Request(Mode mode, const Data& data, const Envelope& envelope, MPI_Comm comm)
      : transfer(data, envelope), comm(comm), mode(mode), type(data.type) {}

  bool finished() const { return transfer.finished() && (!activity || activity->finished()); }

  Transfer transfer;
  MPI_Comm comm;
  Mode mode;
  bool active = true;
  // Only for a persistent request. A receive overwrites its envelope, and needs it again.
  std::optional<Envelope> as_made;
  // The program may free the type before the request is done.
  TypeRef type;
  std::unique_ptr<Activity> activity;
};

// The request of everything that was done when it was made, and has nothing to report.
inline constexpr MPI_Request finished_send = 0x6c000001;

MPI_Request request_for(std::unique_ptr<Activity> activity);
// One that is complete, and whose status shows so many bytes.
MPI_Request finished_request(std::size_t bytes);

}  // namespace berth::mpi
