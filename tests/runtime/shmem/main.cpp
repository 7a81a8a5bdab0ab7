#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <shmem.h>

#include <cstdlib>

// Every PE runs every test. Those of threads need WITH_THREADS in the environment.
int main(int argc, char** argv) {
  int level = std::getenv("WITH_THREADS") != nullptr ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_SINGLE;
  shmem_init_thread(level, &level);
  doctest::Context tests(argc, argv);
  tests.setOption("minimal", true);
  if (level != SHMEM_THREAD_MULTIPLE) tests.addFilter("source-file-exclude", "*threads_test.cpp");
  const int status = tests.run();
  shmem_finalize();
  return status;
}
