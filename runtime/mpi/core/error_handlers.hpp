#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi {

// The kinds of object that can have an error handler or attributes.
enum class ObjectKind : std::uint8_t { comm, window, file, type };

// The error handlers and error codes that the program has added.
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

  // Handlers with the same function share one entry, so the list stays short and none is ever freed.
  std::vector<Handler> handlers;
  // The first has the number MPI_ERR_LASTCODE + 1.
  std::vector<Code> codes;
  int last_code = MPI_ERR_LASTCODE;
  // The handler of MPI_FILE_NULL, which a new file inherits.
  MPI_Errhandler default_file_handler = MPI_ERRORS_RETURN;
};

// Returns null unless the program has added the code.
Errors::Code* added_code(int code);
std::string describe_error(int code);

MPI_Errhandler handle_for(Errors::Handler handler);
bool is_handler(MPI_Errhandler handler);
// Throws unless the handler is predefined, or was made for that kind of object.
MPI_Errhandler checked_handler(MPI_Errhandler handler, ObjectKind kind);
// `object` is an MPI_Comm, an MPI_Win or an MPI_File. Returns the code, unless the handler ends the job.
template <class Handle>
int call_handler(MPI_Errhandler handler, Handle object, const char* function, const Failure& failure);

// An entry point calls one of these in its catch block. Each passes the exception to the object's handler,
// and returns the code. The last two are defined in rma/ and io/, which know those objects.
[[gnu::cold]] int handle_error(const char* function, MPI_Comm comm);
[[gnu::cold]] int handle_window_error(const char* function, MPI_Win win);
[[gnu::cold]] int handle_file_error(const char* function, MPI_File file);

}  // namespace berth::runtime::mpi
