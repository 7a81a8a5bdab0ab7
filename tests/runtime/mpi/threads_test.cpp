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

TEST_CASE_FIXTURE(Isolated, "threads run long collectives at the same time, in any order") {
  std::vector comms = filled(thread_count, MPI_COMM_NULL);
  for (MPI_Comm& comm : comms) MPI_Comm_dup(world, &comm);
  in_threads([&](int number) {
    Dice own_dice(static_cast<unsigned>(rank() * thread_count + number));
    for (int round = 0; round < 10; ++round) {
      std::this_thread::sleep_for(std::chrono::milliseconds(own_dice.between(0, 5)));
      Ints sums = filled(100'000, number + round);
      MPI_Allreduce(MPI_IN_PLACE, sums.data(), 100'000, MPI_INT, MPI_SUM,
                    comms[static_cast<std::size_t>(number)]);
      CHECK(sums == filled(100'000, (number + round) * size()));
    }
  });
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

TEST_CASE_FIXTURE(Isolated,
                  "a thread gets a window's lock while another has long been waiting for a message") {
  if (size() < 2) return;
  int* memory = nullptr;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, world, &memory, &win);
  if (rank() == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
  MPI_Barrier(world);
  if (rank() == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    *memory = 7;
    MPI_Win_unlock(0, win);
    // Nothing arrives at rank 1 until it has had the lock.
    MPI_Recv(nullptr, 0, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
    MPI_Send(nullptr, 0, MPI_INT, 1, 0, world);
  } else if (rank() == 1) {
    const std::jthread receiver([] { MPI_Recv(nullptr, 0, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE); });
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    int got = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
    CHECK(got == 7);
    MPI_Send(nullptr, 0, MPI_INT, 0, 0, world);
  }
  MPI_Win_free(&win);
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
