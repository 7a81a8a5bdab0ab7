#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/error_handlers.hpp"

// The calls for error codes, and for the error handlers of communicators.
namespace berth::runtime::mpi {
namespace {

int add_code(int error_class) {
  world().errors.codes.push_back({error_class, ""});
  return ++world().errors.last_code;
}

}  // namespace

void api::error_class(int code, int& error_class) {
  const Errors::Code* const added = added_code(code);
  if (added == nullptr && (code < 0 || code > MPI_ERR_LASTCODE))
    reject(MPI_ERR_ARG, "the error code", code, "which is out of range");
  error_class = added != nullptr ? added->error_class : code;
}

void api::error_string(int code, char* text, int& length) {
  length = copy_text(describe_error(code), text, MPI_MAX_ERROR_STRING);
}

void api::add_error_class(int& error_class) { error_class = add_code(world().errors.last_code + 1); }
void api::add_error_code(int error_class, int& code) { code = add_code(error_class); }

void api::add_error_string(int code, std::string_view text) {
  found(added_code(code), MPI_ERR_ARG, "only a code that the program has added can get a string").text = text;
}

void api::comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler& handler) {
  handler = handle_for({ObjectKind::comm, reinterpret_cast<void (*)()>(function)});
}

void api::comm_set_errhandler(Comm& comm, MPI_Errhandler handler) {
  comm.errhandler = checked_handler(handler, ObjectKind::comm);
}

void api::comm_get_errhandler(Comm& comm, MPI_Errhandler& handler) { handler = comm.errhandler; }

void api::comm_call_errhandler(Comm& comm, int code) {
  call_handler(comm.errhandler, comm.handle, current_call, {code, "the program raised it"});
}

void api::errhandler_free(MPI_Errhandler& handler) {
  if (!is_handler(handler)) fail(MPI_ERR_ARG, "the error handler is null, or no error handler");
  handler = MPI_ERRHANDLER_NULL;
}

void api::errhandler_create(MPI_Handler_function* function, MPI_Errhandler& handler) {
  comm_create_errhandler(function, handler);
}

void api::errhandler_set(Comm& comm, MPI_Errhandler handler) { comm_set_errhandler(comm, handler); }
void api::errhandler_get(Comm& comm, MPI_Errhandler& handler) { comm_get_errhandler(comm, handler); }

}  // namespace berth::runtime::mpi
