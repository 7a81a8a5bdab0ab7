#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "runtime/mpi/collectives/collectives.hpp"

// Collective steps that fail on every rank if they fail on one, so that none is left waiting.
namespace berth::runtime::mpi {

// Runs `work()` on each rank, and returns the results of all ranks.
template <class Work>
auto results_of(Comm& comm, Work work) {
  struct Outcome {
    decltype(work()) result;
    int code;
  };
  Outcome own{};
  std::optional<Failure> failure;
  try {
    own.result = work();
  } catch (...) {
    failure = caught_failure();
    own.code = failure->code;
  }
  const std::vector<Outcome> outcomes = allgather_values(own, comm);
  const auto faulty =
      std::ranges::find_if(outcomes, [](const Outcome& each) { return each.code != MPI_SUCCESS; });
  if (faulty != outcomes.end()) {
    // Any rank may be the one whose handler ends the job, so each needs the cause.
    const auto rank = static_cast<int>(faulty - outcomes.begin());
    std::array<char, MPI_MAX_ERROR_STRING> cause{};
    if (failure) copy_text(failure->what(), TextBuffer{cause.data(), cause.size()});
    cause = bcast_value(cause, rank, comm);
    throw failure.value_or(
        Failure(faulty->code, "on rank " + std::to_string(rank) + " of the group, " + cause.data()));
  }
  std::vector<decltype(work())> results;
  results.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) results.push_back(outcome.result);
  return results;
}

template <class Work>
void on_all_ranks(Comm& comm, Work work) {
  results_of(comm, [&] {
    work();
    return true;
  });
}

template <class Work>
void on_first_rank(Comm& comm, Work work) {
  on_all_ranks(comm, [&] {
    if (comm.rank == 0) work();
  });
}

// Throws MPI_ERR_NOT_SAME unless `work()` returns the same on all ranks.
template <class Work>
void agree_on(const char* what, Comm& comm, Work work) {
  const auto results = results_of(comm, work);
  if (std::ranges::count(results, results.front()) != comm.size())
    throw Failure(MPI_ERR_NOT_SAME, std::string("the ranks differ in ") + what);
}

}  // namespace berth::runtime::mpi
