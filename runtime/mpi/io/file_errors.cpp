#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/call_guard.hpp"
#include "runtime/mpi/io/file.hpp"

// The error handlers of files. That of MPI_FILE_NULL serves calls that have no file, and is a new file's
// first.
namespace berth::runtime::mpi {
namespace {

MPI_Errhandler& errhandler_of(MPI_File handle) {
  return handle == MPI_FILE_NULL ? lasting().errors.default_file_handler : file_of(handle).errhandler;
}

}  // namespace

int handle_error(const char* function, MPI_File file) {
  const CallGuard guard(function, CallGuard::anytime);
  if (find_file(file) == nullptr) file = MPI_FILE_NULL;
  return call_handler(running_world != nullptr ? errhandler_of(file) : MPI_ERRORS_ARE_FATAL, file, function,
                      caught_failure());
}

void api::file_create_errhandler(ErrorFunction function, MPI_Errhandler& handler) {
  handler = handle_for({ObjectKind::file, function});
}

void api::file_set_errhandler(MPI_File file, MPI_Errhandler handler) {
  errhandler_of(file) = checked_handler(handler, ObjectKind::file);
}
void api::file_get_errhandler(MPI_File file, MPI_Errhandler& handler) { handler = errhandler_of(file); }

void api::file_call_errhandler(MPI_File file, int code) {
  call_handler(errhandler_of(file), file, current_call, {code, "the program raised it"});
}

}  // namespace berth::runtime::mpi
