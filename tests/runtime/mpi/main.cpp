#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <mpi.h>

#include <cstdlib>
#include <optional>
#include <vector>

#include "tests/runtime/mpi/world.hpp"

namespace berth::test {
namespace {

// While it lasts, every rank has so many unexpected messages from every other that all sends must wait for
// their receives.
class Congestion {
 public:
  Congestion() {
    MPI_Comm_dup(world, &comm_);
    send_to(rank());
    MPI_Barrier(comm_);
    for (int other = 0; other < size(); ++other) {
      if (other != rank()) send_to(other);
    }
    MPI_Barrier(comm_);
  }
  Congestion(const Congestion&) = delete;
  Congestion& operator=(const Congestion&) = delete;

  ~Congestion() {
    Ints room = data_;
    for (std::size_t count = 0; count < sends_.size(); ++count)
      MPI_Recv(room.data(), length, MPI_INT, MPI_ANY_SOURCE, 0, comm_, MPI_STATUS_IGNORE);
    MPI_Waitall(static_cast<int>(sends_.size()), sends_.data(), MPI_STATUSES_IGNORE);
    MPI_Comm_free(&comm_);
  }

 private:
  static constexpr int length = 4096;

  void send_to(int other) {
    for (int count = other == rank() ? 4200 : 30; count > 0; --count)
      MPI_Isend(data_.data(), length, MPI_INT, other, 0, comm_, &sends_.emplace_back());
    // When this exchange with itself is over, a rank has taken in all that it has sent itself.
    MPI_Sendrecv(nullptr, 0, MPI_INT, rank(), 1, nullptr, 0, MPI_INT, rank(), 1, comm_, MPI_STATUS_IGNORE);
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  Ints data_ = filled(length);
  std::vector<MPI_Request> sends_;
};

}  // namespace
}  // namespace berth::test

// Every rank runs every test. Those of threads need WITH_THREADS in the environment, and CONGESTED leaves out
// those that count on a send being buffered.
int main(int argc, char** argv) {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, std::getenv("WITH_THREADS") != nullptr ? MPI_THREAD_MULTIPLE : level, &level);
  doctest::Context tests(argc, argv);
  tests.setOption("minimal", true);
  if (std::getenv("WITH_THREADS") == nullptr) tests.addFilter("source-file-exclude", "*threads_test.cpp");
  std::optional<berth::test::Congestion> congestion;
  if (std::getenv("CONGESTED") != nullptr) {
    tests.addFilter("test-suite-exclude", "buffered");
    congestion.emplace();
  }
  const int status = tests.run();
  congestion.reset();
  MPI_Finalize();
  return status;
}
