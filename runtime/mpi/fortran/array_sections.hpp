#pragma once

#include <mpi.h>

#include <vector>

#include "runtime/mpi/fortran/staged_requests.hpp"

// In MPICH's mpi_f08, and so in berth's, MPI_SUBARRAYS_SUPPORTED is true: a buffer may be a section such as
// a(1:n:2), and the call acts as if its elements were adjacent. A section reaches C in the first way that
// fits:
//  1. If it is contiguous, as its address.
//  2. If one count and datatype describe it, and no item of that datatype spans a gap, as a derived datatype.
//  3. As a contiguous copy, which is copied back when the call or its request completes.
// If neither the call nor a request tells when MPI is done with the memory, the third way is refused.
namespace berth::runtime::fortran {

enum class Access { read, write };
enum class Completion { on_return, request, persistent_request, unknown };

struct TypedBuffer {
  void* address;
  MPI_Count count;
  MPI_Datatype datatype;
};

void* first_element(const ArrayDescriptor* array);

// The buffers of one call.
class Sections {
 public:
  Sections(const char* call, Completion completion);
  Sections(const Sections&) = delete;
  Sections& operator=(const Sections&) = delete;
  ~Sections();

  TypedBuffer typed(const ArrayDescriptor* array, MPI_Count count, MPI_Datatype datatype, Access access);
  void* contiguous(const ArrayDescriptor* array, Access access);

  // Returns the error that the call must raise instead of being made, or MPI_SUCCESS.
  int refusal() const { return refusal_; }
  // Call this after the C function, with the request that it made, if any.
  void finish(MPI_Request request);

 private:
  void* stage(const ArrayLayout& layout, Access access);
  void refuse(const char* reason);

  const char* call_;
  Completion completion_;
  int refusal_ = MPI_SUCCESS;
  std::vector<MPI_Datatype> datatypes_;
  std::vector<StagedSection> staged_;
};

}  // namespace berth::runtime::fortran
