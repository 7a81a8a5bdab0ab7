#include "runtime/mpi/fortran/staged_requests.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

namespace berth::runtime::fortran {
namespace {

struct StagedTable {
  std::mutex mutex;
  std::map<MPI_Request, StagedRequest> by_request;
  // These were freed while they were active, so MPI may still use their copies.
  std::vector<StagedRequest> abandoned;
};

// The table is never destroyed, because a program may call MPI as it exits.
StagedTable& staged_table() {
  static auto* const table = new StagedTable;
  return *table;
}

// Most programs stage nothing, and with this they take no lock.
std::atomic<bool> has_staged = false;

void put_staged(MPI_Request request, StagedRequest staged) {
  const std::scoped_lock lock(staged_table().mutex);
  staged_table().by_request.insert_or_assign(request, std::move(staged));
  has_staged = true;
}

std::optional<StagedRequest> take_staged(MPI_Request request) {
  if (!has_staged) return {};
  const std::scoped_lock lock(staged_table().mutex);
  auto entry = staged_table().by_request.extract(request);
  has_staged = !staged_table().by_request.empty();
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

// A persistent request keeps its handle when it completes, so MPI must be asked.
void copy_back_if_complete(MPI_Request request, StagedRequest& staged) {
  if (!staged.is_active) return;
  int is_complete = 1;
  if (request != MPI_REQUEST_NULL) PMPI_Request_get_status(request, &is_complete, MPI_STATUS_IGNORE);
  if (is_complete == 0) return;
  staged.is_active = false;
  for (const StagedSection& section : staged.sections) {
    if (section.is_written) section.layout.scatter_changes(section.copy.data(), section.original.data());
  }
}

}  // namespace

void attach_staged(MPI_Request request, std::vector<StagedSection> sections, bool is_persistent) {
  put_staged(request, {std::move(sections), !is_persistent});
}

void refresh_staged(const MPI_Request* requests, int count) {
  for (int each = 0; each < count && has_staged; ++each) {
    std::optional<StagedRequest> staged = take_staged(requests[each]);
    if (!staged) continue;
    for (StagedSection& section : staged->sections) {
      section.layout.gather(section.copy.data());
      if (section.is_written) section.original = section.copy;
    }
    staged->is_active = true;
    put_staged(requests[each], std::move(*staged));
  }
}

void release_staged(MPI_Request request) {
  std::optional<StagedRequest> staged = take_staged(request);
  if (!staged) return;
  copy_back_if_complete(request, *staged);
  const std::scoped_lock lock(staged_table().mutex);
  if (staged->is_active) staged_table().abandoned.push_back(std::move(*staged));
}

CompletingRequests::CompletingRequests(const MPI_Request* requests, int count) {
  for (int each = 0; each < count && has_staged; ++each) {
    if (auto staged = take_staged(requests[each])) watched_.push_back({requests + each, std::move(*staged)});
  }
}

CompletingRequests::~CompletingRequests() {
  for (auto& [variable, staged] : watched_) {
    copy_back_if_complete(*variable, staged);
    if (*variable != MPI_REQUEST_NULL) put_staged(*variable, std::move(staged));
  }
}

}  // namespace berth::runtime::fortran
