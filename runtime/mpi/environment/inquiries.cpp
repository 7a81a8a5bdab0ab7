#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>

#include "runtime/mpi/api.hpp"

// Clocks, names, versions and memory.
namespace berth::runtime::mpi {

double api::wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double api::wtick() {
  timespec resolution{};
  ::clock_getres(CLOCK_MONOTONIC, &resolution);
  return std::chrono::duration<double>(std::chrono::nanoseconds(resolution.tv_nsec)).count();
}

void api::get_processor_name(TextBuffer name, int& length) { length = copy_text(node_name(), name); }

void api::get_version(int& version, int& subversion, long abi_version, long abi_subversion) {
  version = static_cast<int>(abi_version);
  subversion = static_cast<int>(abi_subversion);
}

void api::get_library_version(TextBuffer text, int& length) {
  length = copy_text("berth " BERTH_VERSION, text);
}

void api::alloc_mem(MPI_Aint size, const Info& hints, void*& memory) {
  if (size < 0) reject(MPI_ERR_ARG, "the size", size, "which is negative");
  const auto bytes = static_cast<std::size_t>(std::max(size, 1L));
  if (::posix_memalign(&memory, minimum_alignment(hints), bytes) != 0) throw std::bad_alloc();
}

void api::free_mem(void* memory) { std::free(memory); }

// This function exists only for profiling libraries to replace.
void api::pcontrol(int /*level*/) {}

}  // namespace berth::runtime::mpi
