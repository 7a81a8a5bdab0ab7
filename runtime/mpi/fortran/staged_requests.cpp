#include "runtime/mpi/fortran/staged_requests.hpp"

#include <utility>

#include "runtime/mpi/fortran_hooks.hpp"

namespace berth::runtime::fortran {
namespace {

struct StagedRequest {
  std::vector<StagedSection> sections;
  // The results have not been copied back yet.
  bool is_active;
};

void copy_in(StagedRequest& staged) {
  staged.is_active = true;
  for (StagedSection& section : staged.sections) {
    section.layout.gather(section.copy.data());
    if (section.is_written) section.original = section.copy;
  }
}

void copy_back(StagedRequest& staged) {
  if (!std::exchange(staged.is_active, false)) return;
  for (const StagedSection& section : staged.sections) {
    if (section.is_written) section.layout.scatter_changes(section.copy.data(), section.original.data());
  }
}

void follow_request(void* state, RequestEvent event) {
  auto* const staged = static_cast<StagedRequest*>(state);
  switch (event) {
    case RequestEvent::starting: return copy_in(*staged);
    case RequestEvent::complete: return copy_back(*staged);
    case RequestEvent::destroyed: delete staged;
  }
}

}  // namespace

void attach_staged(MPI_Request request, std::vector<StagedSection> sections, bool is_persistent) {
  berth_observe_request(request, follow_request, new StagedRequest{std::move(sections), !is_persistent});
}

}  // namespace berth::runtime::fortran
