// usage: mixed SEED [stop]
// Random point-to-point traffic between collectives, with ranks that dawdle. Aborts on wrong data.
// With "stop", some ranks also get SIGSTOP at any moment, for a while.
#include <mpi.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace {

using Ints = std::vector<int>;

class Traffic {
 public:
  explicit Traffic(unsigned seed) : shared_dice_(seed) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  void step(int number) {
    constexpr std::array counts = {0, 1, 10, 200, 4000, 6000, 40'000};
    const int count = counts[shared_dice_() % counts.size()];
    // Long enough, now and then, for the others to fall asleep.
    if (const int dawdler = roll(4 * size_); dawdler == rank_) ::usleep(3000);
    switch (roll(8)) {
      case 0: return shift(count, number);
      case 1: return flood(roll(size_), number);
      case 2: return sum(count, MPI_COMM_WORLD, size_);
      case 3: return broadcast(count, roll(size_), number);
      case 4: return transpose(std::min(count, 200));
      case 5: return overlap(count, number);
      case 6: return count_under_lock(roll(size_), roll(2) == 0);
      default: return split_and_sum(count);
    }
  }

 private:
  int roll(int sides) { return static_cast<int>(shared_dice_() % static_cast<unsigned>(sides)); }
  static Ints filled(int count, int value) {
    Ints all(static_cast<std::size_t>(count), value);
    return all;
  }

  void expect(bool holds, const char* what) const {
    if (holds) return;
    std::fprintf(stderr, "rank %d: wrong data in %s\n", rank_, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  // Completed by polling, which must not starve the peers.
  void shift(int count, int tag) {
    const int distance = roll(size_);
    const int from = (rank_ + size_ - distance) % size_;
    const Ints out = filled(count, rank_);
    Ints in = filled(count, -1);
    std::array<MPI_Request, 2> requests{};
    MPI_Isend(out.data(), count, MPI_INT, (rank_ + distance) % size_, tag, MPI_COMM_WORLD, requests.data());
    MPI_Irecv(in.data(), count, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &requests[1]);
    for (int done = 0; done == 0;) MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
    expect(in == filled(count, from), "a shift");
  }

  // More than the target's rings hold. In a large job, the senders outnumber its fastboxes.
  void flood(int target, int tag) const {
    constexpr int each = 300;
    for (int number = 0; rank_ != target && number < each; ++number)
      MPI_Send(&number, 1, MPI_INT, target, tag, MPI_COMM_WORLD);
    Ints expected = filled(size_, 0);
    for (int left = each * (size_ - 1); rank_ == target && left > 0; --left) {
      int number = -1;
      MPI_Status status;
      MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &status);
      expect(number == expected[static_cast<std::size_t>(status.MPI_SOURCE)]++, "a flood");
    }
  }

  void sum(int count, MPI_Comm comm, int members) const {
    Ints values = filled(count, 3);
    MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_INT, MPI_SUM, comm);
    expect(values == filled(count, 3 * members), "an allreduce");
  }

  void broadcast(int count, int root, int value) const {
    Ints values = filled(count, rank_ == root ? value : -1);
    MPI_Bcast(values.data(), count, MPI_INT, root, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    expect(values == filled(count, value), "a broadcast");
  }

  void transpose(int count) const {
    Ints values = filled(count * size_, rank_);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, values.data(), count, MPI_INT, MPI_COMM_WORLD);
    for (int index = 0; index < count * size_; ++index) {
      expect(values[static_cast<std::size_t>(index)] == index / count, "an alltoall");
    }
  }

  void overlap(int count, int tag) {
    Ints values = filled(count, 1);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    shift(count, tag);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(values == filled(count, size_), "a nonblocking allreduce");
  }

  void count_under_lock(int target, bool in_shared_memory) const {
    int own = 0;
    int* counter = &own;
    MPI_Win win = MPI_WIN_NULL;
    in_shared_memory ? MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &win)
                     : MPI_Win_create(counter, sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    *counter = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    int value = -1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    MPI_Get(&value, 1, MPI_INT, target, 0, 1, MPI_INT, win);
    MPI_Win_flush(target, win);
    ++value;
    MPI_Put(&value, 1, MPI_INT, target, 0, 1, MPI_INT, win);
    MPI_Win_unlock(target, win);
    MPI_Barrier(MPI_COMM_WORLD);
    expect(*counter == (rank_ == target ? size_ : 0), "a window");
    MPI_Win_free(&win);
  }

  void split_and_sum(int count) const {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank_ % 2, 0, &half);
    sum(count, half, (size_ + 1 - rank_ % 2) / 2);
    MPI_Comm_free(&half);
  }

  // Gives every rank the same numbers.
  std::mt19937 shared_dice_;
  int rank_ = 0;
  int size_ = 1;
};

// By a child, which dies with this process.
void get_stopped_now_and_then(unsigned seed) {
  const pid_t rank = ::getpid();
  if (::fork() != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (std::minstd_rand dice(seed); ::getppid() == rank; ::kill(rank, SIGCONT)) {
    ::usleep(static_cast<useconds_t>(dice() % 60'000));
    ::kill(rank, SIGSTOP);
    ::usleep(static_cast<useconds_t>(dice() % 20'000));
  }
  ::_exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  MPI_Init(&argc, &argv);
  const auto seed = static_cast<unsigned>(std::stoul(argv[1]));
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Ranks 0 or 1, and then ever fewer.
  const unsigned place = static_cast<unsigned>(rank) + seed % 2;
  if (argc > 2 && std::has_single_bit(place) && place != 2) get_stopped_now_and_then(seed + place);
  Traffic traffic(seed);
  for (int number = 0; number < 60; ++number) traffic.step(number);
  return MPI_Finalize();
}
