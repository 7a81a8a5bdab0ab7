#include "runtime/mpi/common/failure.hpp"

#include <new>

namespace berth::runtime::mpi {

void fail(int code, const char* cause) { throw Failure(code, cause); }

void reject(int error, const char* what, long value, const char* rule) {
  throw Failure(error, std::string(what) + " is " + std::to_string(value) + ", " + rule);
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

int copy_text(std::string_view text, TextBuffer destination) {
  const std::size_t length = text.copy(destination.text, destination.capacity - 1);
  destination.text[length] = '\0';
  return static_cast<int>(length);
}

void copy_text(std::string_view text, SizedText destination) {
  if (destination.size == nullptr) return;
  if (*destination.size < 0)
    reject(MPI_ERR_ARG, "the buffer's length", *destination.size, "which is negative");
  if (destination.text != nullptr && *destination.size > 0)
    copy_text(text, TextBuffer{destination.text, static_cast<std::size_t>(*destination.size)});
  *destination.size = static_cast<int>(text.size()) + 1;
}

}  // namespace berth::runtime::mpi
