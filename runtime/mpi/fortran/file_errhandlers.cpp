#include <atomic>
#include <cstdio>
#include <utility>

#include "runtime/mpi/fortran/callbacks.hpp"

namespace berth::runtime::fortran {
namespace {

// An error handler has no extra state, so each procedure needs a C function of its own.
constexpr std::size_t max_file_errhandlers = 32;
std::array<std::atomic<Procedure>, max_file_errhandlers> file_errhandlers;

template <std::size_t slot>
void handle_file_error(MPI_File* file, int* code, ...) {
  MPI_Fint handle = PMPI_File_c2f(*file);
  reinterpret_cast<void (*)(MPI_Fint*, MPI_Fint*)>(file_errhandlers[slot].load())(&handle, code);
}

template <std::size_t... slots>
MPI_File_errhandler_function* file_errhandler_in(std::size_t slot, std::index_sequence<slots...> /*all*/) {
  return std::array{&handle_file_error<slots>...}[slot];
}

}  // namespace

MPI_File_errhandler_function* file_errhandler_for(Procedure procedure) {
  for (std::size_t slot = 0; slot < max_file_errhandlers; ++slot) {
    Procedure held = nullptr;
    if (file_errhandlers[slot].compare_exchange_strong(held, procedure) || held == procedure)
      return file_errhandler_in(slot, std::make_index_sequence<max_file_errhandlers>());
  }
  std::fprintf(stderr, "MPI_FILE_CREATE_ERRHANDLER: a program may use %zu different procedures at most\n",
               max_file_errhandlers);
  return nullptr;
}

}  // namespace berth::runtime::fortran
