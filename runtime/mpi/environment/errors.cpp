#include <algorithm>
#include <optional>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/error_handlers.hpp"

// The calls for error codes, and for the error handlers of communicators.
namespace berth::runtime::mpi {
namespace {

// Without a class, the new code is a class itself.
int add_code(std::optional<int> error_class) {
  Errors& errors = lasting().errors;
  const int code = ++errors.last_code;
  errors.codes[code] = {error_class.value_or(code), ""};
  return code;
}

Errors::Code& checked_added_code(int code) {
  return found(added_code(code), MPI_ERR_ARG, "the program has not added that error code or class");
}

void remove_code(int code) {
  if (!checked_added_code(code).text.empty()) fail(MPI_ERR_ARG, "its string must be removed first");
  Errors& errors = lasting().errors;
  errors.codes.erase(code);
  errors.last_code = errors.codes.empty() ? MPI_ERR_LASTCODE : errors.codes.rbegin()->first;
}

}  // namespace

void api::error_class(int code, int& error_class) {
  const Errors::Code* const added = added_code(code);
  if (added == nullptr && (code < 0 || code > MPI_ERR_LASTCODE))
    reject(MPI_ERR_ARG, "the error code", code, "which is out of range");
  error_class = added != nullptr ? added->error_class : code;
}

void api::error_string(int code, TextBuffer text, int& length) {
  const auto& causes = lasting().errors.latest_causes;
  const auto cause = causes.find(code);
  length = copy_text(
      describe_error(code) + (cause != causes.end() ? ", most recently in " + cause->second : ""), text);
}

void api::add_error_class(int& error_class) { error_class = add_code(std::nullopt); }
void api::add_error_code(int error_class, int& code) { code = add_code(error_class); }
void api::add_error_string(int code, std::string_view text) { checked_added_code(code).text = text; }

void api::remove_error_class(int error_class) {
  const auto is_member = [&](const auto& entry) { return entry.second.error_class == error_class; };
  if (checked_added_code(error_class).error_class != error_class)
    fail(MPI_ERR_ARG, "it is a code, and not a class");
  if (std::ranges::count_if(lasting().errors.codes, is_member) > 1)
    fail(MPI_ERR_ARG, "its codes must be removed first");
  remove_code(error_class);
}

void api::remove_error_code(int code) {
  if (checked_added_code(code).error_class == code) fail(MPI_ERR_ARG, "it is a class, and not a code");
  remove_code(code);
}

void api::remove_error_string(int code) { checked_added_code(code).text.clear(); }

void api::comm_create_errhandler(ErrorFunction function, MPI_Errhandler& handler) {
  handler = handle_for({ObjectKind::comm, function});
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

void api::errhandler_create(ErrorFunction function, MPI_Errhandler& handler) {
  comm_create_errhandler(function, handler);
}

void api::errhandler_set(Comm& comm, MPI_Errhandler handler) { comm_set_errhandler(comm, handler); }
void api::errhandler_get(Comm& comm, MPI_Errhandler& handler) { comm_get_errhandler(comm, handler); }

}  // namespace berth::runtime::mpi
