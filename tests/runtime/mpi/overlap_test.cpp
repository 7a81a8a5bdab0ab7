#include <algorithm>
#include <array>
#include <deque>

#include "tests/runtime/mpi/support.hpp"

// Many operations under way at once.
namespace berth::test {

TEST_CASE_FIXTURE(Isolated,
                  "berth: nonblocking collectives overlap, and outlive their type and communicator") {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Request duplication = MPI_REQUEST_NULL;
  MPI_Comm_idup(world, &copy, &duplication);
  MPI_Wait(&duplication, MPI_STATUS_IGNORE);
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(5000, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);

  std::vector<Ints> spread(6, filled(10'000, rank()));
  Ints sums = counting(6, rank());
  Requests requests;
  for (std::size_t index = 0; index < spread.size(); ++index) {
    MPI_Ibcast(spread[index].data(), 1, every_other, static_cast<int>(index) % size(), copy,
               &requests.emplace_back());
    MPI_Iallreduce(MPI_IN_PLACE, &sums[index], 1, MPI_INT, MPI_SUM, copy, &requests.emplace_back());
  }
  MPI_Type_free(&every_other);
  MPI_Barrier(copy);
  MPI_Comm_free(&copy);
  // Each rank waits in another order.
  std::rotate(requests.begin(), requests.begin() + rank() % std::ssize(requests), requests.end());
  for (MPI_Request& request : requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (const int index : counting(6)) {
    const Ints& got = spread[static_cast<std::size_t>(index)];
    CHECK(std::tuple(got[9998], got[9999]) == std::tuple(index % size(), rank()));
    CHECK(sums[static_cast<std::size_t>(index)] == size() * index + size() * (size() - 1) / 2);
  }
}

TEST_CASE_FIXTURE(Isolated, "berth: collectives take turns on many communicators, which come and go") {
  Dice dice(5);
  std::deque<MPI_Comm> comms;
  for (int round = 0; round < 120; ++round) {
    MPI_Comm_split(world, rank() % dice.between(1, 2), dice.one_in(2) ? -rank() : 0, &comms.emplace_back());
    const MPI_Comm comm =
        comms[static_cast<std::size_t>(dice.between(0, static_cast<int>(comms.size()) - 1))];
    const int count = dice.between(0, 1 << dice.between(2, 17));
    const int root = dice.between(0, 99) % size(comm);
    Ints values = rank(comm) == root ? counting(count, round) : filled(count);
    MPI_Bcast(values.data(), count, MPI_INT, root, comm);
    CHECK(values == counting(count, round));
    Ints totals = filled(count);
    const bool to_all = dice.one_in(2);
    to_all ? MPI_Allreduce(values.data(), totals.data(), count, MPI_INT, MPI_SUM, comm)
           : MPI_Reduce(values.data(), totals.data(), count, MPI_INT, MPI_SUM, root, comm);
    for (int& value : values) value = to_all || rank(comm) == root ? value * size(comm) : -1;
    CHECK(totals == values);
    if (comms.size() < 40) continue;
    MPI_Comm_free(&comms.front());
    comms.pop_front();
  }
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

// Each message goes to the oldest receive that wants it, and each receive takes the oldest such message.
static Ints oldest_matches(const Ints& patterns, const Ints& tags) {
  Ints matches(patterns.size(), -1);
  std::vector<bool> taken(tags.size());
  for (std::size_t receive = 0; receive < patterns.size(); ++receive) {
    for (std::size_t message = 0; message < tags.size() && matches[receive] < 0; ++message) {
      if (taken[message] || (patterns[receive] != MPI_ANY_TAG && patterns[receive] != tags[message]))
        continue;
      taken[message] = true;
      matches[receive] = static_cast<int>(message);
    }
  }
  return matches;
}

TEST_CASE_FIXTURE(Isolated, "long queues of receives and of messages match as short ones do" *
                                doctest::test_suite("buffered")) {
  constexpr int count = 600;
  for (const bool receives_first : {true, false}) {
    Dice dice(receives_first ? 1 : 2);
    Ints tags;
    Ints patterns;
    for (int index = 0; index < count; ++index) {
      tags.push_back(dice.between(0, 150));
      patterns.push_back(dice.one_in(9) ? MPI_ANY_TAG : dice.between(0, 150));
    }
    const Ints expected = oldest_matches(patterns, tags);

    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(world, &comm);
    const Ints numbers = counting(count);
    Ints got = filled(count);
    Requests requests;
    const auto send_all = [&] {
      for (std::size_t index = 0; index < count; ++index)
        MPI_Send(&numbers[index], 1, MPI_INT, right(), tags[index], comm);
      MPI_Sendrecv(nullptr, 0, MPI_INT, right(), 0, nullptr, 0, MPI_INT, left(), 0, world, MPI_STATUS_IGNORE);
    };
    if (!receives_first) send_all();
    for (std::size_t index = 0; index < count; ++index) {
      MPI_Irecv(&got[index], 1, MPI_INT, dice.one_in(3) ? MPI_ANY_SOURCE : left(), patterns[index], comm,
                &requests.emplace_back());
    }
    MPI_Barrier(world);
    if (receives_first) send_all();
    for (std::size_t index = 0; index < count; ++index) {
      if (expected[index] < 0) MPI_Cancel(&requests[index]);
      MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    }
    CHECK(got == expected);
    for (auto left_over = std::ranges::count(expected, -1); left_over > 0; --left_over)
      MPI_Recv(got.data(), 1, MPI_INT, left(), MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
  }
}

TEST_CASE_FIXTURE(Isolated, "berth: a nonblocking collective may pass a blocking one on some ranks") {
  int count = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  // The profiling layer must not make this barrier nonblocking too.
  if (rank() != 0) PMPI_Barrier(world);
  MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, world, &request);
  if (rank() == 0) PMPI_Barrier(world);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(count == size());
}

TEST_CASE_FIXTURE(Isolated, "a matched probe keeps its message from other receives") {
  for (const int count : {1, 50'000}) {
    const std::array sent = {counting(count), counting(count, 7)};
    Requests requests;
    for (const Ints& values : sent)
      MPI_Isend(values.data(), count, MPI_INT, right(), 3, world, &requests.emplace_back());
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    MPI_Mprobe(MPI_ANY_SOURCE, 3, world, &message, &status);
    CHECK(std::tuple(status.MPI_SOURCE, count_in(status)) == std::tuple(left(), count));
    std::array got = {filled(count), filled(count)};
    MPI_Recv(got[1].data(), count, MPI_INT, left(), 3, world, MPI_STATUS_IGNORE);
    MPI_Mrecv(got[0].data(), count, MPI_INT, &message, MPI_STATUS_IGNORE);
    CHECK(got == sent);
    CHECK(message == MPI_MESSAGE_NULL);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  }
  MPI_Message message = MPI_MESSAGE_NULL;
  int flag = 0;
  MPI_Improbe(MPI_PROC_NULL, 0, world, &flag, &message, MPI_STATUS_IGNORE);
  CHECK(std::tuple(flag, message) == std::tuple(1, MPI_MESSAGE_NO_PROC));
}

TEST_CASE_FIXTURE(Isolated, "a generalized request calls back in the standard's order") {
  std::string calls;
  const auto query = [](void* log, MPI_Status* status) {
    *static_cast<std::string*>(log) += "query ";
    MPI_Status_set_cancelled(status, 1);
    return MPI_SUCCESS;
  };
  const auto release = [](void* log) { return *static_cast<std::string*>(log) += "free", MPI_SUCCESS; };
  const auto cancel = [](void* log, int /*complete*/) {
    return *static_cast<std::string*>(log) += "cancel ", MPI_SUCCESS;
  };
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Grequest_start(query, release, cancel, &calls, &request);
  int flag = 1;
  MPI_Status status{};
  MPI_Test(&request, &flag, &status);
  CHECK(flag == 0);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &flag);
  CHECK(std::tuple(calls, flag) == std::tuple("cancel query free", 1));
}

}  // namespace berth::test
