#include <cstring>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {

void api::test_cancelled(const Status& status, int& flag) { flag = *status.cancelled ? 1 : 0; }
void api::status_set_cancelled(Status& status, bool cancelled) { status.cancelled = cancelled; }

// These are given the field itself, in the program's own terms.
void api::status_get_source(const int& field, int& source) { source = field; }
void api::status_get_tag(const int& field, int& tag) { tag = field; }
void api::status_get_error(const int& field, int& error) { error = field; }
void api::status_set_source(int& field, int source) { field = source; }
void api::status_set_tag(int& field, int tag) { field = tag; }
void api::status_set_error(int& field, int error) { field = error; }

// A status has the same layout in C and in both of Fortran's forms.
void api::status_c2f(const std::byte& from, std::byte& to, std::size_t size) {
  std::memcpy(&to, &from, size);
}
void api::status_c2f08(const std::byte& from, std::byte& to, std::size_t size) { status_c2f(from, to, size); }
void api::status_f2c(const std::byte& from, std::byte& to, std::size_t size) { status_c2f(from, to, size); }
void api::status_f2f08(const std::byte& from, std::byte& to, std::size_t size) { status_c2f(from, to, size); }
void api::status_f082c(const std::byte& from, std::byte& to, std::size_t size) { status_c2f(from, to, size); }
void api::status_f082f(const std::byte& from, std::byte& to, std::size_t size) { status_c2f(from, to, size); }

}  // namespace berth::runtime::mpi
