#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/communicators/constructors.hpp"

namespace berth::runtime::mpi {
namespace {

const Comm& checked_inter(const Comm& comm) {
  if (!comm.is_inter()) fail(MPI_ERR_COMM, "it is not an intercommunicator");
  return comm;
}

// No message depends on these assertions. They are kept only so that MPI_Comm_get_info can report them.
constexpr std::array comm_assertions = {"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                        "mpi_assert_exact_length", "mpi_assert_allow_overtaking"};

}  // namespace

void report_memory_kinds(const Comm& comm, Info& info) {
  const Session* const session = world().handles.sessions.find(comm.session);
  const Info& origin = session != nullptr ? session->hints : info_of(MPI_INFO_ENV);
  info.set(memory_kinds_key, origin.get(memory_kinds_key).value_or(""));
  keep_asserted_memory_kinds(comm.hints, info);
}

void api::comm_size(Comm& comm, int& size) { size = comm.own_side().size(); }
void api::comm_rank(Comm& comm, int& rank) { rank = comm.rank; }
void api::comm_group(Comm& comm, MPI_Group& group) {
  group = handle_for(group_of(comm.own_side().peers), comm.session);
}
void api::comm_test_inter(Comm& comm, int& flag) { flag = comm.is_inter() ? 1 : 0; }
void api::comm_remote_size(Comm& comm, int& size) { size = checked_inter(comm).size(); }

void api::comm_remote_group(Comm& comm, MPI_Group& group) {
  group = handle_for(group_of(checked_inter(comm).peers), comm.session);
}

void api::comm_compare(Comm& a, Comm& b, int& result) {
  const auto likeness = [](const Comm& x, const Comm& y) {
    return compare(group_of(x.peers), group_of(y.peers));
  };
  result =
      std::max({likeness(a, b), likeness(a.own_side(), b.own_side()), &a == &b ? MPI_IDENT : MPI_CONGRUENT});
}

void api::comm_set_name(Comm& comm, std::string_view name) { comm.name = name; }
void api::comm_get_name(MPI_Comm comm, TextBuffer name, int& length) {
  length = copy_text(comm == MPI_COMM_NULL ? "MPI_COMM_NULL" : comm_of(comm).name, name);
}

void api::comm_set_info(Comm& comm, const Info& hints) {
  for (const char* const key : comm_assertions) {
    if (const auto value = hints.get(key); value == "true" || value == "false") comm.hints.set(key, *value);
  }
  keep_asserted_memory_kinds(hints, comm.hints);
}

void api::comm_get_info(Comm& comm, MPI_Info& used) {
  Info info = comm.hints;
  for (const char* const key : comm_assertions) info.set(key, comm.hints.get(key).value_or("false"));
  report_memory_kinds(comm, info);
  used = handle_for(std::move(info));
}

void api::comm_free(MPI_Comm& handle) {
  Comm& comm = comm_of(handle);
  if (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF)
    fail(MPI_ERR_COMM, "a predefined communicator cannot be freed");
  comm.attributes.erase_all(handle);
  if (comm.send_buffer.is_attached()) comm.send_buffer.detach();
  if (handle == world().parent) world().parent = MPI_COMM_NULL;
  world().handles.comms.remove(std::exchange(handle, MPI_COMM_NULL));
}

}  // namespace berth::runtime::mpi
