#pragma once

#include <span>
#include <string_view>

#include "runtime/mpi/core/lasting_objects.hpp"
#include "runtime/mpi/core/world.hpp"

// The checks that turn an entry point's C arguments into those of its function in the namespace api. Each
// throws a Failure that names the argument. bindings/kinds.py says which check goes with which parameter.
namespace berth::runtime::mpi {

class Schedule;

template <class Value>
Value& required(Value* pointer, const char* name) {
  if (pointer == nullptr) reject(MPI_ERR_ARG, name, 0, "a null pointer");
  return *pointer;
}

inline TextBuffer checked_text(TextBuffer buffer, const char* name) {
  required(buffer.text, name);
  return buffer;
}

template <class Object>
Object& found(Object* object, int code, const char* cause) {
  if (object == nullptr) fail(code, cause);
  return *object;
}

inline Comm* find_comm(MPI_Comm handle) {
  return running_world != nullptr ? world().handles.comms.find(handle) : nullptr;
}

inline Comm& comm_of(MPI_Comm handle) {
  return found(world().handles.comms.find(handle), MPI_ERR_COMM,
               "the communicator is null, freed or no communicator");
}
inline const Group& group_of(MPI_Group handle) {
  return found(world().handles.groups.find(handle), MPI_ERR_GROUP, "the group is null, freed or no group");
}
inline Datatype& datatype_of(MPI_Datatype handle) {
  return found(world().datatypes.find(handle), MPI_ERR_TYPE, "the datatype is null, freed or no datatype");
}
inline const Op& op_of(MPI_Op handle) {
  return found(world().handles.ops.find(handle), MPI_ERR_OP, "the operation is null, freed or no operation");
}
inline Info& info_of(MPI_Info handle) {
  return found(lasting().infos.find(handle), MPI_ERR_INFO,
               "the info object is null, freed or no info object");
}
inline const Info& hints_of(MPI_Info handle) {
  return handle == MPI_INFO_NULL ? lasting().no_hints : info_of(handle);
}
inline Window& window_of(MPI_Win handle) {
  return *found(world().handles.windows.find(handle), MPI_ERR_WIN, "the window is null, freed or no window");
}
inline File& file_of(MPI_File handle) {
  return *found(world().handles.files.find(handle), MPI_ERR_FILE, "the file is null, closed or no file");
}
inline Session& session_of(MPI_Session handle) {
  return found(world().handles.sessions.find(handle), MPI_ERR_SESSION,
               "the session is null, finalized or no session");
}
inline Request& request_of(MPI_Request handle) {
  return found(world().handles.requests.find(handle), MPI_ERR_REQUEST,
               "the request is null, freed or no request");
}

inline std::size_t checked_count(MPI_Count count, const char* name) {
  if (count < 0) reject(MPI_ERR_COUNT, name, count, "which is negative");
  return static_cast<std::size_t>(count);
}

template <class Item>
std::span<Item> checked_span(Item* items, int count, const char* name) {
  if (count > 0 && items == nullptr) fail(MPI_ERR_ARG, "an array is a null pointer");
  return {items, checked_count(count, name)};
}

using RankRange = int[3];  // NOLINT(modernize-avoid-c-arrays): first, last and stride, as MPI has them

inline const Comm& checked_intra(const Comm& comm) {
  if (comm.is_inter()) fail(MPI_ERR_COMM, "it must not be an intercommunicator");
  return comm;
}

inline bool is_rank(int rank, const Comm& comm) { return static_cast<std::size_t>(rank) < comm.peers.size(); }

inline int checked_rank(int rank, const Comm& comm) {
  if (!is_rank(rank, comm)) reject(MPI_ERR_RANK, "the rank", rank, "outside the communicator");
  return rank;
}

inline int checked_destination(int rank, const Comm& comm) {
  return rank == MPI_PROC_NULL ? rank : checked_rank(rank, comm);
}

inline int checked_source(int rank, const Comm& comm) {
  return rank == MPI_ANY_SOURCE ? rank : checked_destination(rank, comm);
}

inline int checked_root(int rank, const Comm& comm) {
  if (!is_rank(rank, comm) && !(comm.is_inter() && (rank == MPI_ROOT || rank == MPI_PROC_NULL)))
    reject(MPI_ERR_ROOT, "the root", rank, "outside the communicator");
  return rank;
}

inline int checked_tag(int tag) {
  if (tag < 0) reject(MPI_ERR_TAG, "the tag", tag, "which is negative");
  return tag;
}

inline bool is_in_place(const void* buffer) { return address_of(buffer) == MPI_IN_PLACE; }

inline Data checked_data(const void* buffer, MPI_Count count, MPI_Datatype handle) {
  // MPICH lets a program leave the type out when there is nothing to send.
  const Datatype& type = datatype_of(count == 0 && handle == MPI_DATATYPE_NULL ? MPI_BYTE : handle);
  const Data data{address_of(buffer), checked_count(count, "the count"), &type};
  if (MPI_Count size = 0; __builtin_mul_overflow(count, type.size, &size))
    reject(MPI_ERR_COUNT, "the count", count, "and that much data is more than an address can hold");
  if (!type.committed) fail(MPI_ERR_TYPE, "the datatype has not been committed");
  if ((buffer == nullptr || is_in_place(buffer)) && data.size() > 0) [[unlikely]] {
    if (buffer != nullptr) fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
    if (type.true_lb == 0) fail(MPI_ERR_BUFFER, "the buffer is a null pointer");
  }
  return data;
}

inline Data raw_data(const void* bytes, std::size_t size) {
  return {address_of(bytes), size, &datatype_of(MPI_BYTE)};
}

// A buffer that matters only on some ranks, or that may be MPI_IN_PLACE. It is checked where it is used.
struct UncheckedData {
  const void* buffer;
  MPI_Count count;
  MPI_Datatype type;

  bool in_place() const { return is_in_place(buffer); }
  Data checked() const { return checked_data(buffer, count, type); }
};

// The unchecked buffer of a call such as MPI_Gatherv or MPI_Alltoallw, which has a block for each rank. If
// `types` is given, the displacements count bytes, and otherwise they count elements.
struct BlockList {
  const void* buffer;
  CountArray counts;
  CountArray displacements;
  MPI_Datatype type;
  InputArray<MPI_Datatype> types{};

  bool in_place() const { return is_in_place(buffer); }
};

// The target buffer of a one-sided call.
struct Target {
  int rank;
  MPI_Aint displacement;
  MPI_Count count;
  MPI_Datatype type;
};

// The two buffers of a reduction.
struct Operands {
  const void* input;
  void* output;
  MPI_Count count;
  MPI_Datatype type;

  bool in_place() const { return is_in_place(input); }
  Data in() const { return checked_data(in_place() ? output : input, count, type); }
  Data out() const { return checked_data(output, count, type); }
};

}  // namespace berth::runtime::mpi
