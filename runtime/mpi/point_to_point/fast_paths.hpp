#pragma once

#include <limits>

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/core/call_guard.hpp"
#include "runtime/mpi/core/status.hpp"

// The fast paths of MPI_Send, MPI_Recv, MPI_Isend, MPI_Irecv and MPI_Wait. The general path costs about as
// much as the transfer of a cache line, so the commonest case is handled straight from the arguments: a
// short contiguous message through a fastbox. The caller has made sure that MPI is running, and under
// MPI_THREAD_MULTIPLE holds the library's lock.
//
// A function that returns false has changed nothing. The call then takes the general path, which also
// reports any error in the arguments.
namespace berth::runtime::mpi::fast_path {

// Converts to true if the rank and the tag are valid and no wildcards, and the data is one run of bytes that
// starts at the buffer's address.
struct SimpleArguments {
  static constexpr std::uint64_t max_count = std::numeric_limits<int>::max();

  SimpleArguments(const void* buffer, MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                  MPI_Comm handle) {
    if (static_cast<std::uint64_t>(count) > max_count || tag < 0 || address_of(buffer) <= 0) return;
    const Comm* const known = world().handles.comms.find(handle);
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

inline constexpr auto spin_briefly = [](auto met) { return world().progress.spin_briefly(met); };

inline bool send(const void* buffer, MPI_Count count, MPI_Datatype datatype, int to, int tag, MPI_Comm comm) {
  const SimpleArguments simple(buffer, count, datatype, to, tag, comm);
  if (!simple) return false;
  const Member peer = simple.comm->peer(to);
  return world().protocol.try_send_in_fastbox(static_cast<const std::byte*>(buffer), simple.size,
                                              peer.process, {peer.context, simple.comm->rank, tag});
}

inline bool isend(const void* buffer, MPI_Count count, MPI_Datatype datatype, int to, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  if (request == nullptr || !send(buffer, count, datatype, to, tag, comm)) return false;
  *request = completed_request;
  return true;
}

inline bool recv(void* buffer, MPI_Count count, MPI_Datatype datatype, int from, int tag, MPI_Comm comm,
                 Status* status) {
  const SimpleArguments simple(buffer, count, datatype, from, tag, comm);
  if (!simple || !world().progress.allows_fast_receive()) return false;
  const auto deliver = [&](const Packet& packet) {
    copy_bytes(static_cast<std::byte*>(buffer), packet.payload, packet.length);
    set_status(status, from, tag, packet.length);
  };
  const Envelope wanted{simple.comm->peer(from).process, {simple.comm->context, 0, tag}};
  return world().protocol.try_receive_in_fastbox(wanted, simple.size, spin_briefly, deliver);
}

inline bool irecv(void* buffer, MPI_Count count, MPI_Datatype datatype, int from, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  const SimpleArguments simple(buffer, count, datatype, from, tag, comm);
  if (!simple || request == nullptr || world().protocol.matcher().has_unexpected() ||
      !world().handles.requests.has_free_slot())
    return false;
  const auto [handle, added] = world().handles.requests.add(
      RequestMode::receive, Data{address_of(buffer), static_cast<std::size_t>(count), simple.type},
      Envelope{simple.comm->peer(from).process, {simple.comm->context, 0, tag}}, comm);
  world().protocol.post_exact_receive(added.transfer);
  *request = handle;
  return true;
}

// Completes one request of MPI_Wait or MPI_Waitall. The status is null if it is not wanted.
inline bool complete(MPI_Request& handle, Status* status) {
  if (handle == completed_request) {
    set_empty_status(status);
  } else {
    const Request* const request = world().handles.requests.find(handle);
    if (request == nullptr || request->persistent_envelope || request->observer ||
        !request->transfer.data.type->dense)
      return false;
    const auto deliver = [&](const Packet& packet) {
      copy_bytes(request->transfer.data.dense_at(0), packet.payload, packet.length);
      set_status(status, packet.header.source, packet.header.tag, packet.length);
    };
    if (!world().progress.allows_fast_receive() ||
        !world().protocol.try_finish_in_fastbox(request->transfer, spin_briefly, deliver)) {
      return false;
    }
    world().handles.requests.remove(handle);
  }
  handle = MPI_REQUEST_NULL;
  return true;
}

inline bool wait(MPI_Request* request, Status* status) {
  return request != nullptr && complete(*request, status);
}

}  // namespace berth::runtime::mpi::fast_path
