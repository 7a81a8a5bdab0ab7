#include "runtime/mpi/common/failure.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/bindings/entry.hpp"

namespace berth::mpi {
namespace {

constexpr std::uint32_t first_user_handler = 0x94000000;

// By class.
// clang-format off
constexpr std::array<std::string_view, MPI_ERR_RMA_FLAVOR + 1> meanings = {
    "No error", "Invalid buffer", "Invalid count", "Invalid datatype", "Invalid tag", "Invalid communicator",
    "Invalid rank", "Invalid root", "Invalid group", "Invalid operation",
    "Invalid topology", "Invalid dimension", "Invalid argument", "Unknown error", "Message truncated",
    "Other error", "Internal error", "The error is in a status", "Pending request", "Invalid request",
    "Access denied", "Invalid access mode", "Invalid file name", "Conversion failed",
    "Data representation already defined", "File exists", "File in use", "Invalid file", "Invalid info object",
    "Invalid info key",
    "Invalid info value", "No such info key", "Input or output error", "Invalid service name", "Out of memory",
    "Arguments differ between ranks", "No space left", "No such file", "Invalid port", "Quota exceeded",
    "Read-only file", "Invalid service", "Cannot spawn", "Unsupported data representation",
    "Unsupported operation", "Invalid window", "Invalid base address", "Invalid lock type",
    "Invalid attribute key", "Conflicting accesses to a window",
    "Wrong synchronization of a window", "Invalid size", "Invalid displacement", "Invalid assertion",
    "Unused error class", "Access outside the window", "Memory cannot be attached", "Memory cannot be shared",
    "Wrong flavor of window"};
// clang-format on

Errors::Code* added_code(int code) {
  if (running_world == nullptr || code <= MPI_ERR_LASTCODE || code > world().errors.last_code) return nullptr;
  return &world().errors.codes[static_cast<std::size_t>(code - MPI_ERR_LASTCODE - 1)];
}

std::string meaning(int code) {
  if (const Errors::Code* const added = added_code(code)) return added->text;
  if (code < 0 || code >= std::ssize(meanings)) return "An error that berth does not raise";
  return std::string(meanings[static_cast<std::size_t>(code)]);
}

const Errors::Handler* user_handler(MPI_Errhandler handler) {
  const std::uint32_t index = static_cast<std::uint32_t>(handler) - first_user_handler;
  return index < world().errors.handlers.size() ? &world().errors.handlers[index] : nullptr;
}

bool is_predefined(MPI_Errhandler handler) {
  return handler == MPI_ERRORS_RETURN || handler == MPI_ERRORS_ARE_FATAL;
}

int add_code(int error_class) {
  world().errors.codes.push_back({error_class, ""});
  return ++world().errors.last_code;
}

}  // namespace

void fail(int code, const char* cause) { throw Failure(code, cause); }

void reject(int code, const char* what, long value, const char* rule) {
  throw Failure(code, std::string(what) + " is " + std::to_string(value) + ", " + rule);
}

void check_callback(int code, const char* callback) {
  if (code != MPI_SUCCESS) throw Failure(code, std::string(callback) + " returned " + std::to_string(code));
}

MPI_Errhandler handle_for(Errors::Handler handler) {
  if (handler.function == nullptr) fail(MPI_ERR_ARG, "the function is a null pointer");
  std::vector<Errors::Handler>& handlers = world().errors.handlers;
  const auto index = static_cast<std::uint32_t>(std::ranges::find(handlers, handler) - handlers.begin());
  if (index == handlers.size()) handlers.push_back(handler);
  return static_cast<MPI_Errhandler>(first_user_handler + index);
}

MPI_Errhandler checked_handler(MPI_Errhandler handler, ObjectKind kind) {
  const Errors::Handler* const own = user_handler(handler);
  if (!is_predefined(handler) && (own == nullptr || own->kind != kind))
    fail(MPI_ERR_ARG, "the error handler is null, or not one for this kind of object");
  return handler;
}

template <class Handle>
int call_handler(MPI_Errhandler handler, Handle object, const char* function, const Failure& failure) {
  int code = failure.code;
  if (handler == MPI_ERRORS_ARE_FATAL) {
    const std::string rank = running_world != nullptr ? "rank " + std::to_string(world().self()) + ": " : "";
    std::fprintf(stderr, "berth: %s%s: %s: %s.\n", rank.c_str(), function, meaning(code).c_str(),
                 failure.what());
    abort_job(code);
  }
  if (handler != MPI_ERRORS_RETURN)
    reinterpret_cast<void (*)(Handle*, int*, ...)>(user_handler(handler)->function)(&object, &code);
  return code;
}
template int call_handler(MPI_Errhandler, int, const char*, const Failure&);
template int call_handler(MPI_Errhandler, MPI_File, const char*, const Failure&);

Failure caught_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return {MPI_ERR_NO_MEM, "an allocation failed"};
  } catch (const std::exception& fault) {
    return {MPI_ERR_OTHER, fault.what()};
  }
}

int handle_error(const char* function, MPI_Comm comm) {
  const Entry entry(function, Entry::anytime);
  const Failure failure = caught_failure();
  if (failure.comm != MPI_COMM_NULL) comm = failure.comm;
  if (find_comm(comm) == nullptr) comm = MPI_COMM_WORLD;
  const Comm* const owner = find_comm(comm);
  return call_handler(owner != nullptr ? owner->errhandler : MPI_ERRORS_ARE_FATAL, comm, function, failure);
}

int copy_text(std::string_view text, char* destination, std::size_t capacity) {
  const std::size_t length = text.copy(destination, capacity - 1);
  destination[length] = '\0';
  return static_cast<int>(length);
}

void api::error_class(int code, int& error_class) {
  const Errors::Code* const added = added_code(code);
  if (added == nullptr && (code < 0 || code > MPI_ERR_LASTCODE))
    reject(MPI_ERR_ARG, "the error code", code, "which is out of range");
  error_class = added != nullptr ? added->error_class : code;
}

void api::error_string(int code, char* text, int& length) {
  length = copy_text(meaning(code), text, MPI_MAX_ERROR_STRING);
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
  if (!is_predefined(handler) && user_handler(handler) == nullptr)
    fail(MPI_ERR_ARG, "the error handler is null, or no error handler");
  handler = MPI_ERRHANDLER_NULL;
}

void api::errhandler_create(MPI_Handler_function* function, MPI_Errhandler& handler) {
  comm_create_errhandler(function, handler);
}

void api::errhandler_set(Comm& comm, MPI_Errhandler handler) { comm_set_errhandler(comm, handler); }
void api::errhandler_get(Comm& comm, MPI_Errhandler& handler) { comm_get_errhandler(comm, handler); }

}  // namespace berth::mpi
