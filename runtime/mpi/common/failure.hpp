#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/mpi/common/types.hpp"

namespace berth::runtime::mpi {

// The name of the MPI function that the program is in, for messages.
inline const char* current_call = "";

// Inside the library an MPI error is an exception. The generated entry point catches it, and passes it to
// the error handler of the call's communicator, window or file (core/error_handlers.hpp).
class Failure : public std::runtime_error {
 public:
  Failure(int code, const std::string& cause, MPI_Comm comm = MPI_COMM_NULL)
      : std::runtime_error(cause), code(code), comm(comm) {}

  int code;
  // The communicator whose handler is to be used, in a call such as MPI_Wait that is given none.
  MPI_Comm comm;
};

// These throw a Failure. They are out of line, so that a check costs its caller only one branch.
[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, const char* cause);
// The cause reads "WHAT is VALUE, RULE".
[[noreturn, gnu::cold, gnu::noinline]] void reject(int error, const char* what, long value, const char* rule);
// Throws unless a callback of the program's has returned MPI_SUCCESS.
void check_callback(int code, const char* callback);

// In a catch block, returns any exception as a Failure.
Failure caught_failure();

// Copies as much of the text as fits, adds a NUL, and returns the length of the copy.
int copy_text(std::string_view text, TextBuffer destination);

// A buffer for a string, as the newer calls take it. `size` gives its capacity, and returns the size that the
// whole string needs, with its NUL. If that capacity is zero, only the size is returned.
struct SizedText {
  char* text;
  int* size;
};
void copy_text(std::string_view text, SizedText destination);

}  // namespace berth::runtime::mpi
