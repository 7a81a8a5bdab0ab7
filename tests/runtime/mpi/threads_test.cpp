#include <chrono>
#include <thread>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

constexpr int thread_count = 4;

template <class Work>
void in_threads(Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (const int number : counting(thread_count)) threads.emplace_back(work, number);
}

}  // namespace

TEST_CASE_FIXTURE(Isolated, "threads exchange messages of each size at the same time") {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  REQUIRE(level == MPI_THREAD_MULTIPLE);
  in_threads([](int tag) {
    Dice dice(static_cast<unsigned>(tag));
    for (int round = 0; round < 100; ++round) {
      const int count = dice.one_in(10) ? 50'000 : dice.between(0, 5000);
      Ints got = filled(count);
      MPI_Sendrecv(counting(count, tag + round).data(), count, MPI_INT, right(), tag, got.data(), count,
                   MPI_INT, left(), tag, world, MPI_STATUS_IGNORE);
      CHECK(got == counting(count, tag + round));
    }
  });
}

TEST_CASE_FIXTURE(Isolated, "threads make communicators and run collectives at the same time") {
  std::vector comms = filled(thread_count, MPI_COMM_NULL);
  for (MPI_Comm& comm : comms) MPI_Comm_dup(world, &comm);
  in_threads([&](int number) {
    for (int round = 0; round < 20; ++round) {
      MPI_Comm copy = MPI_COMM_NULL;
      MPI_Comm_dup(comms[static_cast<std::size_t>(number)], &copy);
      int sum = number;
      MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copy);
      CHECK(sum == number * size());
      MPI_Comm_free(&copy);
    }
  });
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

TEST_CASE_FIXTURE(Isolated,
                  "threads that have fallen asleep are woken by another's send, cancel or completion") {
  MPI_Request cancelled = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, 0, 1, MPI_COMM_SELF, &cancelled);
  MPI_Request completed = MPI_REQUEST_NULL;
  MPI_Grequest_start([](void* /*state*/, MPI_Status* /*status*/) { return MPI_SUCCESS; },
                     [](void* /*state*/) { return MPI_SUCCESS; },
                     [](void* /*state*/, int /*complete*/) { return MPI_SUCCESS; }, nullptr, &completed);
  Requests waited = {cancelled, completed};
  int got = -1;
  in_threads([&](int number) {
    if (number < 2) MPI_Wait(&waited[static_cast<std::size_t>(number)], MPI_STATUS_IGNORE);
    if (number == 2) MPI_Recv(&got, 1, MPI_INT, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    if (number < 3) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    MPI_Ssend(&number, 1, MPI_INT, 0, 2, MPI_COMM_SELF);
    MPI_Cancel(&cancelled);
    MPI_Grequest_complete(completed);
  });
  CHECK(waited == filled(2, MPI_REQUEST_NULL));
  CHECK(got == 3);
}

}  // namespace berth::test
