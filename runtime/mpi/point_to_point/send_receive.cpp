#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"

namespace berth::runtime::mpi {
namespace {

void send_and_wait(const Data& data, const Envelope& envelope, bool synchronous) {
  Transfer send(data, envelope);
  world().protocol.start_send(send, synchronous);
  world().progress.wait(send);
}

void finish_receive(Transfer& receive, const Comm& comm, Status* status) {
  world().progress.wait_with_fast_receive(receive);
  set_status(status, receive);
  if (receive.truncated()) throw truncation(receive, comm.handle);
}

// What the request of MPI_Isendrecv stands for.
class SendAndReceive final : public CompoundOperation {
 public:
  // `copy` holds the outgoing data, if the incoming data is to replace it.
  SendAndReceive(const Transfer& send, const Transfer& receive, MPI_Comm comm,
                 std::unique_ptr<Scratch> copy = {})
      : send_(send),
        receive_(receive),
        types_{send.data.type, receive.data.type},
        comm_(comm),
        copy_(std::move(copy)) {
    world().protocol.start_receive(receive_, Caller::returns);
    world().protocol.start_send(send_);
  }

  bool finished() const override { return send_.finished() && receive_.finished(); }
  std::string awaited() const override { return describe_wait(receive_.finished() ? send_ : receive_); }

  void report(Status* status) override {
    set_status(status, receive_);
    if (receive_.truncated()) throw truncation(receive_, comm_);
  }

 private:
  Transfer send_;
  Transfer receive_;
  std::array<TypeRef, 2> types_;
  MPI_Comm comm_;
  std::unique_ptr<Scratch> copy_;
};

void activate(Request& request) {
  if (request.operation) return request.operation->start();
  switch (request.mode) {
    case RequestMode::receive: world().protocol.start_receive(request.transfer, Caller::returns); break;
    case RequestMode::standard: world().protocol.start_send(request.transfer); break;
    case RequestMode::synchronous: world().protocol.start_send(request.transfer, true); break;
    case RequestMode::buffered:
      send_buffer_for(request.comm).send(request.transfer.data, request.transfer.envelope);
      break;
  }
}

auto add_request(RequestMode mode, const Data& data, int rank, int tag, const Comm& comm) {
  return world().handles.requests.add(
      mode, data, mode == RequestMode::receive ? comm.from(rank, tag) : comm.to(rank, tag), comm.handle);
}

MPI_Request started(RequestMode mode, const Data& data, int rank, int tag, const Comm& comm) {
  const auto [handle, request] = add_request(mode, data, rank, tag, comm);
  activate(request);
  return handle;
}

MPI_Request persistent(RequestMode mode, const Data& data, int rank, int tag, const Comm& comm) {
  const auto [handle, request] = add_request(mode, data, rank, tag, comm);
  request.persistent_envelope = request.transfer.envelope;
  request.active = false;
  return handle;
}

}  // namespace

void api::send(const Data& data, int to, int tag, Comm& comm) {
  const Envelope envelope = comm.to(to, tag);
  if (!world().protocol.try_send_eager(data, envelope)) send_and_wait(data, envelope, false);
}

void api::ssend(const Data& data, int to, int tag, Comm& comm) {
  send_and_wait(data, comm.to(to, tag), true);
}
void api::rsend(const Data& data, int to, int tag, Comm& comm) { send(data, to, tag, comm); }
void api::bsend(const Data& data, int to, int tag, Comm& comm) {
  send_buffer_for(comm.handle).send(data, comm.to(to, tag));
}

void api::recv(const Data& data, int from, int tag, Comm& comm, Status* status) {
  Transfer receive(data, comm.from(from, tag));
  world().protocol.start_receive(receive);
  finish_receive(receive, comm, status);
}

void api::isend(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  const bool gone = world().protocol.try_send_eager(data, comm.to(to, tag));
  request = gone ? completed_request : started(RequestMode::standard, data, to, tag, comm);
}

void api::issend(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  request = started(RequestMode::synchronous, data, to, tag, comm);
}

void api::irsend(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  isend(data, to, tag, comm, request);
}

void api::ibsend(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  bsend(data, to, tag, comm);
  request = completed_request;
}

void api::irecv(const Data& data, int from, int tag, Comm& comm, MPI_Request& request) {
  request = started(RequestMode::receive, data, from, tag, comm);
}

void api::send_init(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  request = persistent(RequestMode::standard, data, to, tag, comm);
}

void api::ssend_init(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  request = persistent(RequestMode::synchronous, data, to, tag, comm);
}

void api::rsend_init(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  send_init(data, to, tag, comm, request);
}

void api::bsend_init(const Data& data, int to, int tag, Comm& comm, MPI_Request& request) {
  request = persistent(RequestMode::buffered, data, to, tag, comm);
}

void api::recv_init(const Data& data, int from, int tag, Comm& comm, MPI_Request& request) {
  request = persistent(RequestMode::receive, data, from, tag, comm);
}

void api::start(MPI_Request& handle) {
  Request& request = request_of(handle);
  if (!request.persistent_envelope || request.active)
    fail(MPI_ERR_REQUEST, "only an inactive persistent request can start");
  if (request.observer) request.observer->tell(RequestEvent::starting);
  request.transfer.envelope = *request.persistent_envelope;
  request.transfer.message_size = 0;
  activate(request);
  request.active = true;
}

void api::startall(std::span<MPI_Request> requests) {
  for (MPI_Request& request : requests) start(request);
}

void api::sendrecv(const Data& outgoing, int to, int send_tag, const Data& incoming, int from,
                   int receive_tag, Comm& comm, Status* status) {
  Transfer receive(incoming, comm.from(from, receive_tag));
  world().protocol.start_receive(receive);
  send(outgoing, to, send_tag, comm);
  finish_receive(receive, comm, status);
}

void api::sendrecv_replace(const Data& data, int to, int send_tag, int from, int receive_tag, Comm& comm,
                           Status* status) {
  const Scratch outgoing(data.size(), datatype_of(MPI_BYTE));
  data.copy_to(outgoing.data());
  sendrecv(outgoing.data(), to, send_tag, data, from, receive_tag, comm, status);
}

void api::isendrecv(const Data& outgoing, int to, int send_tag, const Data& incoming, int from,
                    int receive_tag, Comm& comm, MPI_Request& request) {
  request = request_for(std::make_unique<SendAndReceive>(Transfer(outgoing, comm.to(to, send_tag)),
                                                         Transfer(incoming, comm.from(from, receive_tag)),
                                                         comm.handle));
}

void api::isendrecv_replace(const Data& data, int to, int send_tag, int from, int receive_tag, Comm& comm,
                            MPI_Request& request) {
  auto copy = std::make_unique<Scratch>(data.size(), datatype_of(MPI_BYTE));
  data.copy_to(copy->data());
  const Transfer send(copy->data(), comm.to(to, send_tag));
  request = request_for(std::make_unique<SendAndReceive>(send, Transfer(data, comm.from(from, receive_tag)),
                                                         comm.handle, std::move(copy)));
}

}  // namespace berth::runtime::mpi
