#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "managers/site_file.hpp"
#include "nodeagent/grant.hpp"
#include "tempdirs/tempdir.hpp"

// What a prologue and an epilogue do under any manager. They run as root, after use_ledger_of.
namespace berth {

// A job as the manager has placed it on this node.
struct PlacedJob {
  std::string job;
  Owner owner;
  // By their numbers, of `node_slots`.
  std::set<int> slots;
  Slots node_slots;
  bool spans_nodes = false;
  bool shares_contexts = true;
  // No other job will come beside it.
  bool alone = false;
};

// The machine in the manager's slots, with only these usable. They are tied to hardware only if there is one
// for each core, or for each thread.
Machine machine_in_slots(const Machine& hardware, const std::set<int>& slots, Slots node_slots);

// Given the jobs that hold a grant on this node, it names at least those that the manager still has here.
using LiveJobsQuery = std::function<std::set<std::string>(const std::vector<std::string>&)>;

// Grants and publishes the job's share, after releasing those of jobs whose epilogue was lost. Gives the
// reason if contexts are short, and throws on any other obstacle.
std::optional<std::string> grant_job(const SiteFile& site, const PlacedJob& placed,
                                     const LiveJobsQuery& live_jobs);
void release_job(const SiteFile& site, const std::string& job);

}  // namespace berth
