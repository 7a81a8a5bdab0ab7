#include "runtime/mpi/core/error_handlers.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/core/call_guard.hpp"

namespace berth::runtime::mpi {

namespace {

constexpr std::uint32_t first_user_handler = 0x94000000;

// The index is the error class.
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

const Errors::Handler* user_handler(MPI_Errhandler handler) {
  const std::uint32_t index = static_cast<std::uint32_t>(handler) - first_user_handler;
  return index < world().errors.handlers.size() ? &world().errors.handlers[index] : nullptr;
}

bool is_predefined(MPI_Errhandler handler) {
  return handler == MPI_ERRORS_RETURN || handler == MPI_ERRORS_ARE_FATAL;
}

}  // namespace

Errors::Code* added_code(int code) {
  if (running_world == nullptr || code <= MPI_ERR_LASTCODE || code > world().errors.last_code) return nullptr;
  return &world().errors.codes[static_cast<std::size_t>(code - MPI_ERR_LASTCODE - 1)];
}

std::string describe_error(int code) {
  if (const Errors::Code* const added = added_code(code)) return added->text;
  if (code < 0 || code >= std::ssize(meanings)) return "An error that berth does not raise";
  return std::string(meanings[static_cast<std::size_t>(code)]);
}

bool is_handler(MPI_Errhandler handler) { return is_predefined(handler) || user_handler(handler) != nullptr; }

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
    std::fprintf(stderr, "berth: %s%s: %s: %s.\n", rank.c_str(), function, describe_error(code).c_str(),
                 failure.what());
    abort_job(code);
  }
  if (handler != MPI_ERRORS_RETURN)
    reinterpret_cast<void (*)(Handle*, int*, ...)>(user_handler(handler)->function)(&object, &code);
  return code;
}
template int call_handler(MPI_Errhandler, int, const char*, const Failure&);
template int call_handler(MPI_Errhandler, MPI_File, const char*, const Failure&);

int handle_error(const char* function, MPI_Comm comm) {
  const CallGuard guard(function, CallGuard::anytime);
  const Failure failure = caught_failure();
  if (failure.comm != MPI_COMM_NULL) comm = failure.comm;
  if (find_comm(comm) == nullptr) comm = MPI_COMM_WORLD;
  const Comm* const owner = find_comm(comm);
  return call_handler(owner != nullptr ? owner->errhandler : MPI_ERRORS_ARE_FATAL, comm, function, failure);
}

}  // namespace berth::runtime::mpi
