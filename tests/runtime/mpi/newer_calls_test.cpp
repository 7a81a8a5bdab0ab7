#include <algorithm>
#include <array>
#include <string>

#include "tests/runtime/mpi/support.hpp"

// The point-to-point, collective and datatype calls that MPI 4.0 to 5.0 added.
namespace berth::test {
namespace {

using Counts = std::vector<MPI_Count>;

// This is long enough for a rendezvous on every transport.
constexpr int long_count = 50'000;

void start_and_wait(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
  MPI_Start(&request);
  MPI_Wait(&request, status);
}

}  // namespace

TEST_SUITE_BEGIN("MPI 5");

TEST_CASE_FIXTURE(Isolated, "persistent collectives read their buffers anew at each start") {
  for (const int count : {1, long_count}) {
    Ints in = filled(count);
    Ints sums = filled(count);
    Ints shared = filled(count);
    std::array<MPI_Request, 2> requests{};
    MPI_Allreduce_init(in.data(), sums.data(), count, MPI_INT, MPI_SUM, world, MPI_INFO_NULL,
                       requests.data());
    MPI_Bcast_init(shared.data(), count, MPI_INT, size() - 1, world, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < 4; ++round) {
      std::ranges::fill(in, round + rank());
      std::ranges::fill(shared, round * rank());
      // The standard lets the ranks start them in different orders.
      if (rank() % 2 == 1) std::swap(requests[0], requests[1]);
      MPI_Startall(2, requests.data());
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
      CHECK(sums == filled(count, round * size() + size() * (size() - 1) / 2));
      CHECK(shared == filled(count, round * (size() - 1)));
    }
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  }
}

TEST_CASE_FIXTURE(Isolated,
                  "partitioned requests match in the order of their making, and not of their starts") {
  constexpr int count = 8 * 4096;
  std::array<Ints, 2> out{filled(count), filled(count)};
  std::array<Ints, 2> in = out;
  std::array<MPI_Request, 2> sends{};
  std::array<MPI_Request, 2> receives{};
  for (const std::size_t each : {0U, 1U}) {
    MPI_Psend_init(out[each].data(), 8, count / 8, MPI_INT, right(), 5, world, MPI_INFO_NULL, &sends[each]);
    MPI_Precv_init(in[each].data(), 2, count / 2, MPI_INT, left(), 5, world, MPI_INFO_NULL, &receives[each]);
  }
  for (int round = 0; round < 3; ++round) {
    MPI_Startall(2, receives.data());
    for (const std::size_t each : {1U, 0U}) {
      MPI_Start(&sends[each]);
      std::iota(out[each].begin(), out[each].end(), round + 10 * static_cast<int>(each));
      std::array odd{7, 5};
      MPI_Pready_list(2, odd.data(), sends[each]);
      MPI_Pready_range(0, 4, sends[each]);
      MPI_Pready(6, sends[each]);
    }
    for (int arrived = 0; arrived == 0;) MPI_Parrived(receives[1], 1, &arrived);
    CHECK(in[1].back() == round + 10 + count - 1);
    std::array<MPI_Status, 2> statuses{};
    MPI_Waitall(2, receives.data(), statuses.data());
    MPI_Waitall(2, sends.data(), MPI_STATUSES_IGNORE);
    CHECK(in == out);
    CHECK(std::array{statuses[0].MPI_SOURCE, statuses[0].MPI_TAG, count_in(statuses[0])} ==
          std::array{left(), 5, count});
  }
  for (auto* const requests : {&sends, &receives}) {
    for (MPI_Request& request : *requests) MPI_Request_free(&request);
  }
}

TEST_CASE_FIXTURE(Isolated, "berth: a partitioned pair that is freed unused leaves the next pair alone") {
  int value = rank();
  int got = -1;
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;
  for (const bool is_used : {false, true}) {
    MPI_Precv_init(&got, 1, 1, MPI_INT, left(), 0, world, MPI_INFO_NULL, &receive);
    if (!is_used) MPI_Request_free(&receive);
    MPI_Barrier(world);
    MPI_Psend_init(&value, 1, 1, MPI_INT, right(), 0, world, MPI_INFO_NULL, &send);
    if (!is_used) MPI_Request_free(&send);
  }
  MPI_Start(&send);
  MPI_Pready(0, send);
  start_and_wait(receive);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  CHECK(got == left());
  MPI_Request_free(&send);
  MPI_Request_free(&receive);
}

TEST_CASE_FIXTURE(Isolated, "berth: a nonblocking send-receive reports the receive's status") {
  for (const int count : {3, long_count}) {
    Ints values = counting(count, rank());
    Ints in = filled(count);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Isendrecv(values.data(), count, MPI_INT, right(), 1, in.data(), count, MPI_INT, left(), 1, world,
                  &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(in == counting(count, left()));
    MPI_Isendrecv_replace(values.data(), count, MPI_INT, left(), 2, right(), MPI_ANY_TAG, world, &request);
    MPI_Wait(&request, &status);
    CHECK(values == counting(count, right()));
    CHECK(std::array{status.MPI_SOURCE, status.MPI_TAG, count_in(status)} == std::array{right(), 2, count});
  }
}

TEST_CASE_FIXTURE(Isolated, "berth: a communicator's automatic buffer takes any amount, and can be flushed") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(world, &comm);
  MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
  for (int message = 0; message < 20; ++message)
    MPI_Bsend(counting(long_count, message).data(), long_count, MPI_INT, right(), 0, comm);
  MPI_Request flush = MPI_REQUEST_NULL;
  MPI_Comm_iflush_buffer(comm, &flush);
  int is_flushed = 1;
  MPI_Test(&flush, &is_flushed, MPI_STATUS_IGNORE);
  CHECK(is_flushed == 0);
  MPI_Barrier(comm);
  for (int message = 0; message < 20; ++message) {
    Ints in = filled(long_count);
    MPI_Recv(in.data(), long_count, MPI_INT, left(), 0, comm, MPI_STATUS_IGNORE);
    CHECK(in == counting(long_count, message));
  }
  MPI_Wait(&flush, MPI_STATUS_IGNORE);
  void* address = nullptr;
  int bytes = -1;
  MPI_Comm_detach_buffer(comm, &address, &bytes);
  CHECK(address == MPI_BUFFER_AUTOMATIC);
  MPI_Comm_free(&comm);
}

TEST_CASE_FIXTURE(Isolated, "berth: the statuses of several requests can be read without completing them") {
  Ints in = filled(3);
  std::array<MPI_Request, 3> requests{};
  for (std::size_t tag = 0; tag < 3; ++tag)
    MPI_Irecv(&in[tag], 1, MPI_INT, 0, static_cast<int>(tag), MPI_COMM_SELF, &requests[tag]);
  const auto send = [](int tag) { MPI_Ssend(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF); };
  send(2);
  send(1);
  std::array<MPI_Status, 3> statuses{};
  Ints indices = filled(3);
  int count = 0;
  int flag = 1;
  MPI_Request_get_status_all(3, requests.data(), &flag, statuses.data());
  CHECK(flag == 0);
  MPI_Request_get_status_some(3, requests.data(), &count, indices.data(), statuses.data());
  CHECK(indices == Ints{1, 2, -1});
  CHECK(statuses[1].MPI_TAG == 2);
  MPI_Request_get_status_any(3, requests.data(), &count, &flag, statuses.data());
  CHECK(count == 1);
  send(0);
  MPI_Waitsome(3, requests.data(), &count, indices.data(), MPI_STATUSES_IGNORE);
  CHECK(count == 3);
  CHECK(in == counting(3));
}

TEST_CASE("a datatype may hold more than INT_MAX elements, and is decoded as it was made") {
  constexpr MPI_Count huge = MPI_Count{3} << 31;
  const Counts sizes{huge, 4};
  const Counts parts{huge - 1, 2};
  const Counts starts{1, 0};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray_c(2, sizes.data(), parts.data(), starts.data(), MPI_ORDER_FORTRAN, MPI_SHORT,
                             &type);
  MPI_Count bytes = 0;
  int narrow = 0;
  MPI_Type_size_c(type, &bytes);
  MPI_Type_size(type, &narrow);
  CHECK(bytes == (huge - 1) * 4);
  CHECK(narrow == MPI_UNDEFINED);

  Counts lengths(4);
  int combiner = 0;
  MPI_Type_get_envelope_c(type, lengths.data(), &lengths[1], &lengths[2], &lengths[3], &combiner);
  CHECK(lengths == Counts{2, 0, 6, 1});
  CHECK(combiner == MPI_COMBINER_SUBARRAY);
  Ints integers = filled(2);
  Counts counts(6);
  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Type_get_contents_c(type, 2, 0, 6, 1, integers.data(), nullptr, counts.data(), &element);
  CHECK(integers == Ints{2, MPI_ORDER_FORTRAN});
  CHECK(counts == Counts{huge, 4, huge - 1, 2, 1, 0});
  CHECK(element == MPI_SHORT);
  MPI_Type_free(&type);
}

TEST_CASE_FIXTURE(Isolated, "a large-count collective takes wide counts and displacements") {
  const Counts counts(static_cast<std::size_t>(size()), 1);
  std::vector<MPI_Aint> reversed;
  for (int other = size(); other > 0; --other) reversed.push_back(other - 1);
  const int own = rank();
  Ints all = filled(size());
  MPI_Allgatherv_c(&own, 1, MPI_INT, all.data(), counts.data(), reversed.data(), MPI_INT, world);
  CHECK(Ints(all.rbegin(), all.rend()) == counting(size()));
}

TEST_CASE("berth: reals of 16 bits are added with IEEE 754's rounding") {
  // The sums are 1 + 1, a tie that goes down, a tie that goes up, two subnormals, an overflow, and -2 + 1.
  const std::vector<std::uint16_t> left_terms{0x3c00, 0x6800, 0x6801, 0x0001, 0x7bff, 0xc000};
  std::vector<std::uint16_t> sums{0x3c00, 0x3c00, 0x3c00, 0x03ff, 0x7bff, 0x3c00};
  MPI_Reduce_local(left_terms.data(), sums.data(), 6, MPI_REAL2, MPI_SUM);
  CHECK(sums == std::vector<std::uint16_t>{0x4000, 0x6800, 0x6802, 0x0400, 0x7c00, 0xbc00});
}

TEST_CASE("berth: an error's string names the call and the cause") {
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const int code = MPI_Type_contiguous(-7, MPI_INT, &type);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  CHECK(code == MPI_ERR_COUNT);
  CHECK(std::string(text.data()) ==
        "Invalid count, most recently in MPI_Type_contiguous: a count is -7, which is negative");
}

TEST_SUITE_END();

}  // namespace berth::test
