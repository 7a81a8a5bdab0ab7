#include "runtime/mpi/core/request.hpp"

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/core/call_guard.hpp"
#include "runtime/mpi/core/status.hpp"

namespace berth::runtime::mpi {

void CompoundOperation::report(Status* status) { set_empty_status(status); }

MPI_Request request_for(std::unique_ptr<CompoundOperation> operation) {
  const auto [handle, request] =
      world().handles.requests.add(RequestMode::standard, raw_data(nullptr, 0), Envelope{}, MPI_COMM_NULL);
  request.operation = std::move(operation);
  return handle;
}

MPI_Request persistent_request(std::unique_ptr<CompoundOperation> operation) {
  const MPI_Request handle = request_for(std::move(operation));
  request_of(handle).persistent_envelope.emplace();
  request_of(handle).active = false;
  return handle;
}

void await_abandoned_sends(const std::function<bool(const Request&)>& matters) {
  const Request* pending = nullptr;
  const auto is_pending = [&](MPI_Request handle) {
    pending = &request_of(handle);
    return pending->mode != RequestMode::receive && !pending->transfer.finished() && matters(*pending);
  };
  world().progress.wait_until([&] { return std::ranges::none_of(world().abandoned_requests, is_pending); },
                              [&] { return describe_wait(pending->transfer); });
}

MPI_Request finished_request(std::size_t bytes) {
  const Envelope nobody{no_process, {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG}};
  const auto [handle, request] =
      world().handles.requests.add(RequestMode::receive, raw_data(nullptr, bytes), nobody, MPI_COMM_NULL);
  request.transfer.message_size = bytes;
  return handle;
}

}  // namespace berth::runtime::mpi

void berth::runtime::berth_observe_request(int request, RequestCallback* callback, void* state) {
  using namespace mpi;
  const CallGuard guard("MPI_Request_get_status");
  auto observer = std::make_unique<RequestObserver>(callback, state);
  if (Request* const pending = world().handles.requests.find(static_cast<mpi::MPI_Request>(request))) {
    pending->observer = std::move(observer);
  } else {
    observer->tell(RequestEvent::complete);
  }
}
