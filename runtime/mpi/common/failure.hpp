#pragma once

#include <mpi.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace berth::mpi {

// Caught at the entry point, which passes it to the error handler of the call's object.
class Failure : public std::runtime_error {
 public:
  Failure(int code, const std::string& cause, MPI_Comm comm = MPI_COMM_NULL)
      : std::runtime_error(cause), code(code), comm(comm) {}

  int code;
  // For a call that has a request in place of a communicator.
  MPI_Comm comm;
};

// Out of line, so that a check costs its caller one branch.
[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, const char* cause);
// "WHAT is VALUE, RULE"
[[noreturn, gnu::cold, gnu::noinline]] void reject(int code, const char* what, long value, const char* rule);
// Throws unless a function of the program's has returned MPI_SUCCESS.
void check_callback(int code, const char* callback);

enum class ObjectKind : std::uint8_t { comm, window, file, type };

// What the program has added.
struct Errors {
  struct Handler {
    ObjectKind kind;
    void (*function)();

    bool operator==(const Handler&) const = default;
  };
  struct Code {
    int error_class;
    std::string text;
  };

  // One for each function, so none need ever be freed.
  std::vector<Handler> handlers;
  // Numbered from above MPI_ERR_LASTCODE.
  std::vector<Code> codes;
  int last_code = MPI_ERR_LASTCODE;
};

MPI_Errhandler handle_for(Errors::Handler handler);
MPI_Errhandler checked_handler(MPI_Errhandler handler, ObjectKind kind);
// `object` is an MPI_Comm, an MPI_Win or an MPI_File. Returns the code, unless the handler ends the job.
template <class Handle>
int call_handler(MPI_Errhandler handler, Handle object, const char* function, const Failure& failure);

// These are for catch blocks. The last three pass what was caught to the object's handler.
Failure caught_failure();
[[gnu::cold]] int handle_error(const char* function, MPI_Comm comm);
[[gnu::cold]] int handle_window_error(const char* function, MPI_Win win);
[[gnu::cold]] int handle_file_error(const char* function, MPI_File file);

// Copies what fits, with a terminator, and returns its length.
int copy_text(std::string_view text, char* destination, std::size_t capacity);

}  // namespace berth::mpi
