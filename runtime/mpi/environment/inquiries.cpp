#include <chrono>
#include <ctime>

#include "runtime/mpi/api.hpp"

// Clocks, names and versions.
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

// This function exists only for profiling libraries to replace.
void api::pcontrol(int /*level*/) {}

}  // namespace berth::runtime::mpi
