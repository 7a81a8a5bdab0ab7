#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"

namespace berth::runtime::mpi {
namespace {

// If `taken` is given, the message is removed from the unexpected queue, as MPI_Mprobe requires.
bool look_for_message(int source, int tag, const Comm& comm, MPI_Message* taken, Status* status) {
  if (source == MPI_PROC_NULL) {
    set_status(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    if (taken != nullptr) *taken = MPI_MESSAGE_NO_PROC;
    return true;
  }
  UnexpectedMessage* const message = world().protocol.probe(comm.from(source, tag));
  if (message == nullptr) return false;
  set_status(status, message->envelope.header.source, message->envelope.header.tag, message->size);
  if (taken != nullptr)
    *taken = world().handles.messages.add(MatchedMessage{Matcher::take(*message), comm.handle}).handle;
  return true;
}

void await_message(int source, int tag, const Comm& comm, MPI_Message* taken, Status* status) {
  world().progress.wait_until([&] { return look_for_message(source, tag, comm, taken, status); },
                              [&] { return describe_message(comm.from(source, tag)); });
}

int test_for_message(int source, int tag, const Comm& comm, MPI_Message* taken, Status* status) {
  return world().progress.test([&] { return look_for_message(source, tag, comm, taken, status); }) ? 1 : 0;
}

MPI_Request start_matched_receive(const Data& data, MPI_Message& handle, Caller caller) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (handle == MPI_MESSAGE_NO_PROC) {
    api::irecv(data, MPI_PROC_NULL, MPI_ANY_TAG, comm_of(MPI_COMM_WORLD), request);
  } else {
    MatchedMessage& matched = found(world().handles.messages.find(handle), MPI_ERR_REQUEST,
                                    "the message is null, received or no message");
    const auto added = world().handles.requests.add(RequestMode::receive, data, Envelope{}, matched.comm);
    world().protocol.receive_matched(added.object.transfer, std::move(matched.message), caller);
    world().handles.messages.remove(handle);
    request = added.handle;
  }
  handle = MPI_MESSAGE_NULL;
  return request;
}

}  // namespace

void api::probe(int from, int tag, Comm& comm, Status* status) {
  await_message(from, tag, comm, nullptr, status);
}

void api::iprobe(int from, int tag, Comm& comm, int& flag, Status* status) {
  flag = test_for_message(from, tag, comm, nullptr, status);
}

void api::mprobe(int from, int tag, Comm& comm, MPI_Message& message, Status* status) {
  await_message(from, tag, comm, &message, status);
}

void api::improbe(int from, int tag, Comm& comm, int& flag, MPI_Message& message, Status* status) {
  message = MPI_MESSAGE_NULL;
  flag = test_for_message(from, tag, comm, &message, status);
}

void api::imrecv(const Data& data, MPI_Message& message, MPI_Request& request) {
  request = start_matched_receive(data, message, Caller::returns);
}

void api::mrecv(const Data& data, MPI_Message& message, Status* status) {
  MPI_Request request = start_matched_receive(data, message, Caller::waits);
  wait(request, status);
}

}  // namespace berth::runtime::mpi
