#include <array>

#include "tests/runtime/mpi/support.hpp"

// Sessions beside the world model, and the communicators that are made from groups or by hardware.
namespace berth::test {
namespace {

struct WithSession : Isolated {
  WithSession() {
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
  }
  ~WithSession() {
    MPI_Group_free(&everyone);
    MPI_Session_finalize(&session);
  }

  MPI_Group every_other_from(int first) const {
    std::array range{first, size() - 1, 2};
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group_range_incl(everyone, 1, reinterpret_cast<int(*)[3]>(&range), &group);  // NOLINT(*-c-arrays)
    return group;
  }

  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group everyone = MPI_GROUP_NULL;
};

int sum_of_world_ranks(MPI_Comm comm) {
  const int own = rank();
  int sum = -1;
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm);
  return sum;
}

int sum_of_every_other_from(int first) {
  int sum = 0;
  for (int each = first; each < size(); each += 2) sum += each;
  return sum;
}

int size_of_split(int type, const char* key, const char* value) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, key, value);
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split_type(world, type, 0, hints, &part);
  MPI_Info_free(&hints);
  if (part == MPI_COMM_NULL) return 0;
  const int members = size(part);
  MPI_Comm_free(&part);
  return members;
}

}  // namespace

TEST_SUITE_BEGIN("MPI 5");

TEST_CASE_FIXTURE(WithSession, "groups become communicators and intercommunicators without a parent") {
  const int parity = rank() % 2;
  MPI_Group own = every_other_from(parity);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_create_from_group(own, "halves", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
  CHECK(sum_of_world_ranks(comm) == sum_of_every_other_from(parity));
  MPI_Comm_free(&comm);
  if (size() > 1) {
    MPI_Group other = every_other_from(1 - parity);
    MPI_Intercomm_create_from_groups(own, 0, other, 0, "both", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    CHECK(sum_of_world_ranks(comm) == sum_of_every_other_from(1 - parity));
    MPI_Comm_free(&comm);
    MPI_Group_free(&other);
  }
  MPI_Group_free(&own);
}

TEST_CASE_FIXTURE(WithSession, "berth: a session's buffer serves its own communicators and no others") {
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_create_from_group(everyone, "buffered", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
  MPI_Comm_dup(made, &copy);
  MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
  int value = rank();
  CHECK(MPI_Bsend(&value, 1, MPI_INT, right(), 0, copy) == MPI_SUCCESS);
  MPI_Recv(&value, 1, MPI_INT, left(), 0, copy, MPI_STATUS_IGNORE);
  CHECK(value == left());
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  CHECK(MPI_Bsend(&value, 1, MPI_INT, right(), 0, world) == MPI_ERR_BUFFER);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&made);
}

TEST_CASE_FIXTURE(WithSession, "berth: an unknown process set is an error of the session") {
  MPI_Group group = MPI_GROUP_NULL;
  CHECK(MPI_Group_from_session_pset(session, "mpi://ELSEWHERE", &group) == MPI_ERR_ARG);
}

TEST_CASE_FIXTURE(Isolated, "berth: a split by hardware follows the hint") {
  const int on_node = size_of_split(MPI_COMM_TYPE_SHARED, "unused", "hint");
  CHECK(size_of_split(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "mpi_shared_memory") == on_node);
  CHECK(size_of_split(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "no such hardware") == 0);
  CHECK(size_of_split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF") == 1);
  CHECK(size_of_split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_hw_resource_type", "hwloc://Machine") == on_node);
}

TEST_SUITE_END();

}  // namespace berth::test
