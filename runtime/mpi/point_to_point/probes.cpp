#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"

namespace berth::mpi {
namespace {

// With `taken`, the message is taken out of the matching.
bool look_for_message(int source, int tag, const Comm& comm, MPI_Message* taken, MPI_Status* status) {
  if (source == MPI_PROC_NULL) {
    set_status(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    if (taken != nullptr) *taken = MPI_MESSAGE_NO_PROC;
    return true;
  }
  Arrival* const arrival = world().messenger.probe(comm.from(source, tag));
  if (arrival == nullptr) return false;
  set_status(status, arrival->envelope.label.source, arrival->envelope.label.tag, arrival->size);
  if (taken != nullptr) *taken = world().messages.add(Message{Matcher::take(*arrival), comm.handle}).handle;
  return true;
}

void await_message(int source, int tag, const Comm& comm, MPI_Message* taken, MPI_Status* status) {
  world().messenger.wait_until([&] { return look_for_message(source, tag, comm, taken, status); },
                               [&] { return describe_message(comm.from(source, tag)); });
}

int test_for_message(int source, int tag, const Comm& comm, MPI_Message* taken, MPI_Status* status) {
  return world().messenger.test([&] { return look_for_message(source, tag, comm, taken, status); }) ? 1 : 0;
}

}  // namespace

void api::probe(int from, int tag, Comm& comm, MPI_Status* status) {
  await_message(from, tag, comm, nullptr, status);
}

void api::iprobe(int from, int tag, Comm& comm, int& flag, MPI_Status* status) {
  flag = test_for_message(from, tag, comm, nullptr, status);
}

void api::mprobe(int from, int tag, Comm& comm, MPI_Message& message, MPI_Status* status) {
  await_message(from, tag, comm, &message, status);
}

void api::improbe(int from, int tag, Comm& comm, int& flag, MPI_Message& message, MPI_Status* status) {
  message = MPI_MESSAGE_NULL;
  flag = test_for_message(from, tag, comm, &message, status);
}

void api::imrecv(const Data& data, MPI_Message& handle, MPI_Request& request) {
  if (handle == MPI_MESSAGE_NO_PROC) {
    irecv(data, MPI_PROC_NULL, MPI_ANY_TAG, comm_of(MPI_COMM_WORLD), request);
  } else {
    Message& message =
        found(world().messages.find(handle), MPI_ERR_REQUEST, "the message is null, received or no message");
    const auto added = world().requests.add(Mode::receive, data, Envelope{}, message.comm);
    world().messenger.receive_taken(added.object.transfer, std::move(message.arrival));
    world().messages.remove(handle);
    request = added.handle;
  }
  handle = MPI_MESSAGE_NULL;
}

void api::mrecv(const Data& data, MPI_Message& message, MPI_Status* status) {
  MPI_Request request = MPI_REQUEST_NULL;
  imrecv(data, message, request);
  wait(request, status);
}

}  // namespace berth::mpi
