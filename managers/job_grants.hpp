#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "managers/grant_file.hpp"
#include "managers/site_file.hpp"
#include "nodeagent/grant.hpp"
#include "tempdirs/tempdir.hpp"

// What a prologue and an epilogue do under any manager. They run as root, after use_ledger_of.
namespace berth {

// A job as the manager has placed it on this node.
struct PlacedJob {
  std::string job;
  Owner owner;
  // The manager's numbers for the job's slots, and how many slots the node has in all.
  std::set<int> slots;
  // A manager that does not number slots gives only their count. The job is then not bound.
  std::optional<Slots> unnumbered_slots;
  Slots node_slots;
  bool spans_nodes = false;
  bool shares_contexts = true;
  // The job has the node to itself, so no contexts need be kept for others.
  bool alone = false;
  ManagerGpus gpus = ManagerGpus::not_counted;
  // The jobs that are still on the node, but whose slots the manager has freed.
  std::set<std::string> suspended_jobs;
};

// Describes the machine with one core for each of the manager's slots, of which the job may get only `slots`.
// A slot stands for real CPUs only if the node has as many slots as cores, or as hardware threads. Otherwise
// the job is not bound.
Machine machine_in_slots(const Machine& hardware, const std::set<int>& slots, Slots node_slots);

// Given the jobs that hold a grant on this node, it names at least those that the manager still has here.
using LiveJobsQuery = std::function<std::set<std::string>(const std::vector<std::string>&)>;

// Reserves the job's grant and writes its copy, after releasing the grants of jobs whose epilogue was lost.
// It returns nothing on success, and the reason if contexts are short. It throws on any other obstacle.
std::optional<std::string> grant_job(const SiteFile& site, const PlacedJob& placed,
                                     const LiveJobsQuery& live_jobs);
void release_job(const SiteFile& site, const std::string& job);

}  // namespace berth
