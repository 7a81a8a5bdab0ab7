#include <utility>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {
namespace {

const Comm& checked_inter(const Comm& comm) {
  if (!comm.is_inter()) fail(MPI_ERR_COMM, "it is not an intercommunicator");
  return comm;
}

}  // namespace

void api::comm_size(Comm& comm, int& size) { size = comm.own_side().size(); }
void api::comm_rank(Comm& comm, int& rank) { rank = comm.rank; }
void api::comm_group(Comm& comm, MPI_Group& group) { group = handle_for(group_of(comm.own_side().peers)); }
void api::comm_test_inter(Comm& comm, int& flag) { flag = comm.is_inter() ? 1 : 0; }
void api::comm_remote_size(Comm& comm, int& size) { size = checked_inter(comm).size(); }

void api::comm_remote_group(Comm& comm, MPI_Group& group) {
  group = handle_for(group_of(checked_inter(comm).peers));
}

void api::comm_compare(Comm& a, Comm& b, int& result) {
  const auto likeness = [](const Comm& x, const Comm& y) {
    return compare(group_of(x.peers), group_of(y.peers));
  };
  result =
      std::max({likeness(a, b), likeness(a.own_side(), b.own_side()), &a == &b ? MPI_IDENT : MPI_CONGRUENT});
}

void api::comm_set_name(Comm& comm, std::string_view name) { comm.name = name; }
void api::comm_get_name(Comm& comm, char* name, int& length) {
  length = copy_text(comm.name, name, MPI_MAX_OBJECT_NAME);
}

// MPI 3.1 defines no hints for a communicator, and has it report only those that are in use.
void api::comm_set_info(Comm& /*comm*/, const Info& /*hints*/) {}
void api::comm_get_info(Comm& /*comm*/, MPI_Info& used) { used = handle_for(Info{}); }

void api::comm_free(MPI_Comm& handle) {
  Comm& comm = comm_of(handle);
  if (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF)
    fail(MPI_ERR_COMM, "a predefined communicator cannot be freed");
  comm.attributes.erase_all(handle);
  world().handles.comms.remove(std::exchange(handle, MPI_COMM_NULL));
}

}  // namespace berth::runtime::mpi
