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
constexpr std::array<std::string_view, MPI_ERR_ABI + 1> meanings = {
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
    "Wrong flavor of window", "The tools interface is out of memory", "The tools interface is not initialized",
    "The tools interface cannot be initialized", "Invalid index", "Invalid item", "Invalid handle of a variable",
    "No handles are left", "No sessions are left", "Invalid session of the tools interface",
    "The variable cannot be set now", "The variable can never be set", "The variable cannot be started or stopped",
    "The variable cannot be written", "The variable cannot be read and reset at once", "No such name",
    "Invalid use of the tools interface", "Invalid session", "A process has aborted", "The value is too large",
    "Not supported by the tools interface", "Not accessible through the tools interface",
    "Invalid error handler", "The ABI does not allow it"};
// clang-format on

const Errors::Handler* user_handler(MPI_Errhandler handler) {
  const std::uint32_t index = number_of(handler) - first_user_handler;
  return index < lasting().errors.handlers.size() ? &lasting().errors.handlers[index] : nullptr;
}

bool is_predefined(MPI_Errhandler handler) {
  return handler == MPI_ERRORS_RETURN || handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_ABORT;
}

bool suits(MPI_Errhandler handler, ObjectKind kind) {
  const Errors::Handler* const own = user_handler(handler);
  return is_predefined(handler) || (own != nullptr && own->kind == kind);
}

template <class Handle>
int pass_to_given_handler(MPI_Errhandler handler, ObjectKind kind, const char* function, Handle null) {
  const CallGuard guard(function, CallGuard::anytime);
  return suits(handler, kind) ? call_handler(handler, null, function, caught_failure())
                              : handle_error(function, MPI_COMM_NULL);
}

}  // namespace

Errors::Code* added_code(int code) {
  const auto added = lasting().errors.codes.find(code);
  return added != lasting().errors.codes.end() ? &added->second : nullptr;
}

std::string describe_error(int code) {
  if (const Errors::Code* const added = added_code(code)) return added->text;
  if (code < 0 || code >= std::ssize(meanings)) return "An error that berth does not raise";
  return std::string(meanings[static_cast<std::size_t>(code)]);
}

bool is_handler(MPI_Errhandler handler) { return is_predefined(handler) || user_handler(handler) != nullptr; }

MPI_Errhandler handle_for(Errors::Handler handler) {
  if (!handler.function) fail(MPI_ERR_ARG, "the function is a null pointer");
  std::vector<Errors::Handler>& handlers = lasting().errors.handlers;
  const auto index = static_cast<std::uint32_t>(std::ranges::find(handlers, handler) - handlers.begin());
  if (index == handlers.size()) handlers.push_back(handler);
  return static_cast<MPI_Errhandler>(first_user_handler + index);
}

MPI_Errhandler checked_handler(MPI_Errhandler handler, ObjectKind kind) {
  if (!suits(handler, kind))
    fail(MPI_ERR_ARG, "the error handler is null, or not one for this kind of object");
  return handler;
}

int call_handler(MPI_Errhandler handler, std::uint32_t object, const char* function, const Failure& failure) {
  const int code = failure.code;
  if (handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_ABORT) {
    const std::string rank = running_world != nullptr ? "rank " + std::to_string(world().self()) + ": " : "";
    std::fprintf(stderr, "berth: %s%s: %s: %s.\n", rank.c_str(), function, describe_error(code).c_str(),
                 failure.what());
    abort_job(code);
  }
  if (code != MPI_SUCCESS && added_code(code) == nullptr)
    lasting().errors.latest_causes[code] = std::string(function) + ": " + failure.what();
  return handler == MPI_ERRORS_RETURN ? code : user_handler(handler)->function(object, code);
}

// An error that has no communicator belongs to MPI_COMM_SELF since MPI 4, and to MPI_COMM_WORLD before.
// Programs of both ages must work, so the first of the two whose handler is not the default gets it.
int handle_error(const char* function, MPI_Comm comm) {
  const CallGuard guard(function, CallGuard::anytime);
  const Failure failure = caught_failure();
  if (running_world == nullptr) return call_handler(MPI_ERRORS_ARE_FATAL, comm, function, failure);
  if (failure.comm != MPI_COMM_NULL) comm = failure.comm;
  if (find_comm(comm) == nullptr)
    comm = comm_of(MPI_COMM_SELF).errhandler != MPI_ERRORS_ARE_FATAL ? MPI_COMM_SELF : MPI_COMM_WORLD;
  return call_handler(comm_of(comm).errhandler, comm, function, failure);
}

int handle_error_with(MPI_Errhandler handler, const char* function, MPI_Comm null) {
  return pass_to_given_handler(handler, ObjectKind::comm, function, null);
}

int handle_error_with(MPI_Errhandler handler, const char* function, MPI_Session null) {
  return pass_to_given_handler(handler, ObjectKind::session, function, null);
}

}  // namespace berth::runtime::mpi
