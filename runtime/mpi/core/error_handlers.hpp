#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi {

// The kinds of object that can have an error handler or attributes.
enum class ObjectKind : std::uint8_t { comm, window, file, session, type };

// The error handlers and error codes that the program has added.
struct Errors {
  struct Handler {
    ObjectKind kind;
    ErrorFunction function;

    bool operator==(const Handler&) const = default;
  };
  struct Code {
    int error_class;
    std::string text;
  };

  // Handlers with the same function share one entry, so the list stays short and none is ever freed.
  std::vector<Handler> handlers;
  // A class is a code that is its own class. All are above MPI_ERR_LASTCODE.
  std::map<int, Code> codes;
  // The value of MPI_LASTUSEDCODE.
  int last_code = MPI_ERR_LASTCODE;
  // The library's codes are bare classes, since many programs compare a code with a class. So this keeps the
  // call and the cause of each class's latest error, for MPI_Error_string.
  std::map<int, std::string> latest_causes;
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
// `object` is the number of a handle. Returns the code, unless the handler ends the job.
int call_handler(MPI_Errhandler handler, std::uint32_t object, const char* function, const Failure& failure);
template <class Handle>
int call_handler(MPI_Errhandler handler, Handle object, const char* function, const Failure& failure) {
  return call_handler(handler, number_of(object), function, failure);
}

// An entry calls one of these in its catch block. Each passes the exception to the object's handler, and
// returns the code. The last three are defined in the folders that know those objects.
[[gnu::cold]] int handle_error(const char* function, MPI_Comm comm);
[[gnu::cold]] int handle_error(const char* function, MPI_Win win);
[[gnu::cold]] int handle_error(const char* function, MPI_File file);
[[gnu::cold]] int handle_error(const char* function, MPI_Session handle);
// These are for a call that makes an object, and is given the handler for it.
[[gnu::cold]] int handle_error_with(MPI_Errhandler handler, const char* function, MPI_Comm null);
[[gnu::cold]] int handle_error_with(MPI_Errhandler handler, const char* function, MPI_Session null);

}  // namespace berth::runtime::mpi
