// Two ranks exchange short messages under a seccomp filter that kills the job at any system call.
//
// A rank that waits inside MPI may yield or sleep, which is a system call. So the ranks wait for each other
// outside MPI, on counters in a shared window, and no MPI call here ever has to wait.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <mpi.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdio>
#include <span>
#include <thread>

namespace {

// Each batch fits in the receiver's rings. There are few, since on a busy machine each costs a time slice.
constexpr long batches = 200;
constexpr long pairs_per_batch = 2;

// A barrier for two ranks, which only spins.
class SpinBarrier {
 public:
  SpinBarrier(std::span<long, 2> counters, int rank)
      : own_(counters[rank == 0 ? 0 : 1]), peers_(counters[rank == 0 ? 1 : 0]) {}

  void wait() const {
    const long reached = ++own_;
    while (peers_ < reached) {
    }
  }

 private:
  std::atomic_ref<long> own_;
  std::atomic_ref<long> peers_;
};

// Of each pair of messages, one arrives before its receive is posted, and one after.
bool exchange_batch(long value, int peer, const SpinBarrier& barrier) {
  constexpr int unexpected_tag = 1;
  constexpr int expected_tag = 2;
  std::array<long, pairs_per_batch> expected{};
  std::array<MPI_Request, pairs_per_batch> requests{};
  for (std::size_t pair = 0; pair < requests.size(); ++pair)
    MPI_Irecv(&expected[pair], 1, MPI_LONG, peer, expected_tag, MPI_COMM_WORLD, &requests[pair]);
  barrier.wait();
  for (long pair = 0; pair < pairs_per_batch; ++pair) {
    MPI_Send(&value, 1, MPI_LONG, peer, unexpected_tag, MPI_COMM_WORLD);
    MPI_Send(&value, 1, MPI_LONG, peer, expected_tag, MPI_COMM_WORLD);
  }
  barrier.wait();
  MPI_Waitall(pairs_per_batch, requests.data(), MPI_STATUSES_IGNORE);
  bool right = true;
  for (const long received : expected) {
    long unexpected = 0;
    MPI_Recv(&unexpected, 1, MPI_LONG, peer, unexpected_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    right = right && received == value && unexpected == value;
  }
  return right;
}

// From now on the calling thread may make no system call but exit. Other threads are not bound.
bool forbid_system_calls() {
  std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}};
  const sock_fprog program{.len = filter.size(), .filter = filter.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

int main() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long* counters = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &counters, &window);
  *counters = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  // The two ranks' parts of a shared window lie next to each other.
  const SpinBarrier barrier(std::span<long, 2>(counters - rank, 2), rank);

  // The filter cannot be lifted, so it goes on a thread that ends before MPI_Finalize.
  std::atomic<bool> passed = false;
  std::thread([&] {
    // The first batch lets malloc get its memory from the kernel.
    bool right = exchange_batch(-1, 1 - rank, barrier);
    if (!forbid_system_calls()) {
      std::perror("seccomp");
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (long batch = 0; batch < batches; ++batch) right = exchange_batch(batch, 1 - rank, barrier) && right;
    passed = right;
    ::syscall(SYS_exit, 0);
  }).join();

  MPI_Win_free(&window);
  MPI_Finalize();
  return passed ? 0 : 1;
}
