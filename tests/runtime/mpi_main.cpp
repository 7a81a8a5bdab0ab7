#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <mpi.h>

#include <cstdlib>

// Every rank runs every test. Those of threads need WITH_THREADS in the environment.
int main(int argc, char** argv) {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, std::getenv("WITH_THREADS") != nullptr ? MPI_THREAD_MULTIPLE : level, &level);
  doctest::Context tests(argc, argv);
  tests.setOption("minimal", true);
  if (std::getenv("WITH_THREADS") == nullptr) tests.addFilter("source-file-exclude", "*threads_test.cpp");
  const int status = tests.run();
  MPI_Finalize();
  return status;
}
