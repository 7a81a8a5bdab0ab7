#include "runtime/mpi/core/request.hpp"

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/core/status.hpp"

namespace berth::runtime::mpi {

void CompoundOperation::report(MPI_Status* status) { set_empty_status(status); }

MPI_Request request_for(std::unique_ptr<CompoundOperation> operation) {
  const auto [handle, request] =
      world().handles.requests.add(RequestMode::standard, raw_data(nullptr, 0), Envelope{}, MPI_COMM_NULL);
  request.operation = std::move(operation);
  return handle;
}

MPI_Request finished_request(std::size_t bytes) {
  const Envelope nobody{no_process, {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG}};
  const auto [handle, request] =
      world().handles.requests.add(RequestMode::receive, raw_data(nullptr, bytes), nobody, MPI_COMM_NULL);
  request.transfer.message_size = bytes;
  return handle;
}

}  // namespace berth::runtime::mpi
