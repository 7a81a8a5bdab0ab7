// usage: flood send|isend|gather|accumulate|pending BYTES
// The other ranks flood rank 0 while it waits for something else. Its memory must stay near the limit on
// unexpected messages, and all must still arrive whole and in order.
#include <malloc.h>
#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "tests/runtime/mpi/world.hpp"

namespace berth::test {
namespace {

constexpr long mebibyte = 1 << 20;
constexpr long volume = 200 * mebibyte;
constexpr long most_growth = 100 * mebibyte;
enum Tag : int { numbered, last };

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "flood: it is not true that %s.\n", claim);
  MPI_Abort(world, 1);
}

long peak_memory() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

// Takes in messages without receiving any, until the senders have stopped. To stop early only weakens the
// test.
void let_flood_in() {
  for (std::size_t before = 0, now = 1; now != before; now = ::mallinfo2().uordblks) {
    before = ::mallinfo2().uordblks;
    int found = 0;
    for (const double end = MPI_Wtime() + 0.2; MPI_Wtime() < end;)
      MPI_Iprobe(0, last, world, &found, MPI_STATUS_IGNORE);
  }
}

void receive_all(int messages, int length) {
  Ints message = filled(length);
  for (int sender = size() - 1; sender > 0; --sender) {
    for (int number = 0; number < messages; ++number) {
      MPI_Recv(message.data(), length, MPI_INT, sender, numbered, world, MPI_STATUS_IGNORE);
      require(message.front() == number && message.back() == number + length - 1,
              "messages are whole and in order");
    }
  }
}

void flood_by_send(int messages, int length, const Ints& numbers) {
  if (rank() == 0) return let_flood_in(), receive_all(messages, length);
  for (int number = 0; number < messages; ++number)
    MPI_Send(numbers.data() + number, length, MPI_INT, 0, numbered, world);
}

// Rank 0 receives each sender's last message first, so it must not simply stop listening.
void flood_by_isend(int messages, int length, const Ints& numbers) {
  if (rank() == 0) {
    for (int sender = 1; sender < size(); ++sender)
      MPI_Recv(nullptr, 0, MPI_INT, sender, last, world, MPI_STATUS_IGNORE);
    return receive_all(messages, length);
  }
  std::vector<MPI_Request> requests(static_cast<std::size_t>(messages));
  for (int number = 0; number < messages; ++number)
    MPI_Isend(numbers.data() + number, length, MPI_INT, 0, numbered, world, requests.data() + number);
  MPI_Send(nullptr, 0, MPI_INT, 0, last, world);
  MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
}

void flood_by_gather(int messages, int length, const Ints& numbers) {
  Ints all = filled(length * size());
  if (rank() == 0) let_flood_in();
  for (int number = 0; number < messages; ++number) {
    MPI_Gather(numbers.data() + number, length, MPI_INT, all.data(), length, MPI_INT, 0, world);
    require(rank() != 0 || all.back() == number + length - 1, "gathers are in order");
  }
}

void flood_by_accumulate(int messages, int length, const Ints& numbers) {
  Ints sums = filled(length, 0);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(sums.data(), length * MPI_Aint{sizeof(int)}, sizeof(int), MPI_INFO_NULL, world, &window);
  MPI_Win_fence(0, window);
  for (int number = 0; rank() != 0 && number < messages; ++number)
    MPI_Accumulate(numbers.data() + 1, length, MPI_INT, 0, 0, length, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  require(rank() != 0 || sums.front() == messages * (size() - 1), "every accumulate counts");
}

// Two ranks each start 100,000 synchronous sends before they post any receive.
void flood_by_pending_sends(int length, const Ints& numbers) {
  constexpr int messages = 100'000;
  Ints received = filled(messages * length);
  std::vector<MPI_Request> requests;
  for (int number = 0; number < messages; ++number)
    MPI_Issend(numbers.data() + number, length, MPI_INT, right(), numbered, world, &requests.emplace_back());
  for (int number = 0; number < messages; ++number) {
    MPI_Irecv(received.data() + std::ptrdiff_t{number} * length, length, MPI_INT, left(), numbered, world,
              &requests.emplace_back());
  }
  MPI_Waitall(2 * messages, requests.data(), MPI_STATUSES_IGNORE);
  require(received.back() == messages + length - 2, "the last message is in the last receive");
}

void flood(std::string_view how, int bytes) {
  // A short message takes about 200 bytes beyond its data.
  const auto messages = static_cast<int>(volume / (bytes + 200) / (size() - 1));
  const int length = bytes / int{sizeof(int)};
  const Ints numbers = counting(messages + length);
  MPI_Barrier(world);
  const long start = peak_memory();
  if (how == "send") flood_by_send(messages, length, numbers);
  if (how == "isend") flood_by_isend(messages, length, numbers);
  if (how == "pending") flood_by_pending_sends(length, numbers);
  if (how == "gather") flood_by_gather(messages, length, numbers);
  if (how == "accumulate") flood_by_accumulate(messages, length, numbers);
  if (rank() != 0) return;
  std::printf("grew by %ld MiB\n", (peak_memory() - start) / mebibyte);
  require(peak_memory() - start < most_growth, "the receiver's memory is bounded");
}

}  // namespace
}  // namespace berth::test

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  MPI_Init(&argc, &argv);
  berth::test::flood(argv[1], std::atoi(argv[2]));
  return MPI_Finalize();
}
