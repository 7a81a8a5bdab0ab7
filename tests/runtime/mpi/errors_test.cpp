#include <array>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

struct ErrorsReturn : Isolated {
  ErrorsReturn() { MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN); }
  ~ErrorsReturn() { MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL); }
};

int class_of(int code) {
  int result = -1;
  MPI_Error_class(code, &result);
  return result;
}

}  // namespace

TEST_CASE_FIXTURE(ErrorsReturn, "each bad argument has its class") {
  int value = 0;
  CHECK(class_of(MPI_Send(&value, -1, MPI_INT, 0, 0, world)) == MPI_ERR_COUNT);
  CHECK(class_of(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, world)) == MPI_ERR_TYPE);
  CHECK(class_of(MPI_Send(&value, 1, MPI_INT, size(), 0, world)) == MPI_ERR_RANK);
  CHECK(class_of(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, world)) == MPI_ERR_RANK);
  CHECK(class_of(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, world)) == MPI_ERR_TAG);
  CHECK(class_of(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL)) == MPI_ERR_COMM);
  CHECK(class_of(MPI_Send(nullptr, 1, MPI_INT, 0, 0, world)) == MPI_ERR_BUFFER);
  CHECK(class_of(MPI_Bsend(&value, 1, MPI_INT, 0, 0, world)) == MPI_ERR_BUFFER);
  CHECK(class_of(MPI_Bcast(&value, 1, MPI_INT, -5, world)) == MPI_ERR_ROOT);
  CHECK(class_of(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_FLOAT, MPI_BAND, world)) == MPI_ERR_OP);
  CHECK(class_of(MPI_Comm_rank(world, nullptr)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Group_size(MPI_GROUP_NULL, &value)) == MPI_ERR_GROUP);

  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1, MPI_INT, &uncommitted);
  CHECK(class_of(MPI_Send(&value, 1, uncommitted, 0, 0, world)) == MPI_ERR_TYPE);
  MPI_Type_free(&uncommitted);
}

TEST_CASE_FIXTURE(ErrorsReturn, "berth: a reduction whose ranks disagree on the count ends, with an error") {
  Ints values = filled(2);
  int code =
      MPI_Allreduce(MPI_IN_PLACE, values.data(), rank() == size() - 1 ? 2 : 1, MPI_INT, MPI_SUM, world);
  MPI_Allreduce(MPI_IN_PLACE, &code, 1, MPI_INT, MPI_MAX, world);
  CHECK(code == (size() > 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
}

TEST_CASE_FIXTURE(ErrorsReturn, "berth: a message that is too long is cut, and the next is not harmed") {
  for (const int room : {0, 2, 20'000}) {
    const Ints out = counting(2 * room + 1);
    const auto sent = static_cast<int>(out.size());
    Ints in = filled(sent);
    CHECK(MPI_Sendrecv(out.data(), sent, MPI_INT, right(), 0, in.data(), room, MPI_INT, left(), 0, world,
                       MPI_STATUS_IGNORE) == MPI_ERR_TRUNCATE);
    Ints expected = counting(room);
    expected.resize(out.size(), -1);
    CHECK(in == expected);

    Requests requests = filled(2, MPI_REQUEST_NULL);
    std::array<MPI_Status, 2> statuses{};
    MPI_Isend(out.data(), sent, MPI_INT, right(), 0, world, requests.data());
    MPI_Irecv(in.data(), room, MPI_INT, left(), 0, world, &requests[1]);
    CHECK(MPI_Waitall(2, requests.data(), statuses.data()) == MPI_ERR_IN_STATUS);
    CHECK(std::tuple(statuses[0].MPI_ERROR, statuses[1].MPI_ERROR) ==
          std::tuple(MPI_SUCCESS, MPI_ERR_TRUNCATE));
  }
}

}  // namespace berth::test
