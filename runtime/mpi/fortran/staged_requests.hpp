#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

#include "runtime/mpi/fortran/array_layout.hpp"

// A nonblocking call may work on a contiguous copy of an array section. The copy then belongs to the request,
// and Fortran's calls that start, complete and free requests keep it in step with the section.
namespace berth::runtime::fortran {

struct StagedSection {
  ArrayLayout layout;
  bool is_written;
  std::vector<std::byte> copy;
  // This is the copy as it was when a nonblocking call started. The program may meanwhile change the parts of
  // the section that the call does not use, so only what differs from this is copied back.
  std::vector<std::byte> original;
};

struct StagedRequest {
  std::vector<StagedSection> sections;
  // The results have not been copied back yet.
  bool is_active;
};

void attach_staged(MPI_Request request, std::vector<StagedSection> sections, bool is_persistent);
// Call this before persistent requests are started.
void refresh_staged(const MPI_Request* requests, int count);
// Call this before a request is freed.
void release_staged(MPI_Request request);

// This lives for the length of a call that may complete the requests, and then copies their results back.
class CompletingRequests {
 public:
  CompletingRequests(const MPI_Request* requests, int count);
  CompletingRequests(const CompletingRequests&) = delete;
  CompletingRequests& operator=(const CompletingRequests&) = delete;
  ~CompletingRequests();

 private:
  struct Watched {
    const MPI_Request* variable;
    StagedRequest staged;
  };

  // They are out of the shared table meanwhile, since another thread may get a completed request's handle.
  std::vector<Watched> watched_;
};

}  // namespace berth::runtime::fortran
