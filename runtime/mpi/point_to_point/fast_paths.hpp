#pragma once

#include "runtime/mpi/bindings/entry.hpp"
#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/core/status.hpp"

// The commonest case of each call on the short-message path, taken straight from its C arguments. One that
// returns false has changed nothing, and the call goes the full way, which also names any fault.
namespace berth::mpi::shortcut {

// One thread, a rank of a known communicator, a tag, and a buffer that is one run from its address.
struct Plain {
  Plain(const void* buffer, int count, MPI_Datatype datatype, int rank, int tag, MPI_Comm handle) {
    if (gate != Gate::open || (count | tag) < 0 || address_of(buffer) <= 0) return;
    const Comm* const known = world().comms.find(handle);
    if (known == nullptr || !is_rank(rank, *known)) return;
    type = world().datatypes.find(datatype);
    if (type == nullptr || !type->dense || !type->committed || type->true_lb != 0) return;
    comm = known;
    size = static_cast<std::size_t>(count) * type->size;
  }

  explicit operator bool() const { return comm != nullptr; }

  const Comm* comm = nullptr;
  const Datatype* type = nullptr;
  std::size_t size = 0;
};

inline bool send(const void* buffer, int count, MPI_Datatype datatype, int to, int tag, MPI_Comm comm) {
  const Plain plain(buffer, count, datatype, to, tag, comm);
  if (!plain) return false;
  const Member peer = plain.comm->peer(to);
  return world().messenger.try_send_in_lane(static_cast<const std::byte*>(buffer), plain.size, peer.process,
                                            {peer.context, plain.comm->rank, tag});
}

inline bool isend(const void* buffer, int count, MPI_Datatype datatype, int to, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  if (request == nullptr || !send(buffer, count, datatype, to, tag, comm)) return false;
  *request = finished_send;
  return true;
}

inline bool recv(void* buffer, int count, MPI_Datatype datatype, int from, int tag, MPI_Comm comm,
                 MPI_Status* status) {
  const Plain plain(buffer, count, datatype, from, tag, comm);
  return plain &&
         world().messenger.try_receive_in_lane(
             plain.comm->peer(from).process, plain.comm->context, tag, plain.size, [&](const Packet& packet) {
               copy_bytes(static_cast<std::byte*>(buffer), packet.payload, packet.length);
               set_status(wanted_status(status), from, tag, packet.length);
             });
}

inline bool irecv(void* buffer, int count, MPI_Datatype datatype, int from, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  const Plain plain(buffer, count, datatype, from, tag, comm);
  if (!plain || request == nullptr || world().messenger.has_arrivals() || !world().requests.has_vacancy())
    return false;
  const auto [handle, added] = world().requests.add(
      Mode::receive, Data{address_of(buffer), static_cast<std::size_t>(count), plain.type},
      Envelope{plain.comm->peer(from).process, {plain.comm->context, 0, tag}}, comm);
  world().messenger.post_exact_receive(added.transfer);
  *request = handle;
  return true;
}

// The status is null if it is not wanted.
inline bool complete(MPI_Request& handle, MPI_Status* status) {
  if (handle == finished_send) {
    set_empty_status(status);
  } else {
    const Request* const request = world().requests.find(handle);
    if (request == nullptr || request->as_made || !request->transfer.data.type->dense) return false;
    const auto deliver = [&](const Packet& packet) {
      copy_bytes(request->transfer.data.dense_at(0), packet.payload, packet.length);
      set_status(status, packet.label.source, packet.label.tag, packet.length);
    };
    if (!world().messenger.try_finish_in_lane(request->transfer, deliver)) return false;
    world().requests.remove(handle);
  }
  handle = MPI_REQUEST_NULL;
  return true;
}

inline bool wait(MPI_Request* request, MPI_Status* status) {
  return gate == Gate::open && request != nullptr && complete(*request, wanted_status(status));
}

}  // namespace berth::mpi::shortcut
