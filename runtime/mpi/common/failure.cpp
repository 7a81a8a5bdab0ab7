#include "runtime/mpi/common/failure.hpp"

#include <new>

namespace berth::runtime::mpi {

void fail(int code, const char* cause) { throw Failure(code, cause); }

void reject(int code, const char* what, long value, const char* rule) {
  throw Failure(code, std::string(what) + " is " + std::to_string(value) + ", " + rule);
}

void check_callback(int code, const char* callback) {
  if (code != MPI_SUCCESS) throw Failure(code, std::string(callback) + " returned " + std::to_string(code));
}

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

int copy_text(std::string_view text, char* destination, std::size_t capacity) {
  const std::size_t length = text.copy(destination, capacity - 1);
  destination[length] = '\0';
  return static_cast<int>(length);
}

}  // namespace berth::runtime::mpi
