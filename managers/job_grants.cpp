#include "managers/job_grants.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "managers/grant_file.hpp"
#include "nodeagent/agent.hpp"
#include "nodeagent/probe.hpp"

namespace berth {
namespace {

void release_stale_grants(const SiteFile& site, const std::string& starting_job,
                          const LiveJobsQuery& live_jobs) {
  // The grants are listed before the manager is asked, so a job that starts meanwhile cannot seem stale.
  const std::vector<std::string> granted = granted_jobs(site);
  if (granted.empty()) return;
  const std::set<std::string> present = live_jobs(granted);
  for (const std::string& job : granted) {
    // If the starting job has a grant already, that is left from an earlier attempt to run it.
    if (present.contains(job) && job != starting_job) continue;
    report("berth", "releasing the grant that job " + quote(job) + " left behind.");
    reporting_faults("berth", [&] { release_job(site, job); });
  }
}

// The contexts for a job that has the node to itself, with none reserved for others. The grant itself is not
// made exclusive: a user can forge PlacedJob::alone, and must not be able to keep other jobs off the node.
Contexts contexts_when_alone(const Agent& agent, const Machine& machine, Claim claim) {
  const ContextSupply supply = context_supply(machine.units, agent.node_usage(machine.units));
  if (supply.family == nullptr) return {};
  claim.exclusive = true;
  return contexts_due(claim, {effective_ranks_per_context(*supply.family, claim), supply.usable,
                              total(supply.free), claim.ranks, claim.ranks});
}

}  // namespace

Machine machine_in_slots(const Machine& hardware, const std::set<int>& slots, Slots node_slots) {
  std::vector<std::set<int>> cores;
  std::vector<std::set<int>> threads;
  for (const CoreId core : hardware.threads.empty() ? std::vector<CoreId>{} : hardware.cores) {
    cores.push_back(hardware.threads.at(core));
    for (const int cpu : cores.back()) threads.push_back({cpu});
  }
  const auto& places = std::ssize(cores) == node_slots.count ? cores : threads;
  const bool real = std::ssize(places) == node_slots.count;
  Machine machine{.units = hardware.units, .other_cores = node_slots - Slots{std::ssize(slots)}};
  for (const int slot : slots) {
    machine.cores.push_back(real ? *places.at(static_cast<std::size_t>(slot)).begin() : slot);
    if (real) machine.threads[machine.cores.back()] = places[static_cast<std::size_t>(slot)];
  }
  return machine;
}

std::optional<std::string> grant_job(const SiteFile& site, const PlacedJob& placed,
                                     const LiveJobsQuery& live_jobs) {
  release_stale_grants(site, placed.job, live_jobs);
  const Agent agent(site.state, this_node());
  std::set<int> choice = placed.slots;
  for (int slot = 0; placed.unnumbered_slots && slot < placed.node_slots.count; ++slot) choice.insert(slot);
  Machine machine = machine_in_slots(probe_machine(), choice, placed.node_slots);
  const Claim claim{placed.unnumbered_slots.value_or(Slots{std::ssize(choice)}), false, placed.spans_nodes,
                    placed.shares_contexts};
  ReserveOptions options{.owner = placed.owner, .suspended_jobs = placed.suspended_jobs};
  if (placed.alone) options.allotted = contexts_when_alone(agent, machine, claim);
  if (placed.alone || placed.unnumbered_slots) machine.threads.clear();
  const auto answer = agent.reserve(placed.job, claim, machine, options);
  if (const auto* const refusal = std::get_if<Refusal>(&answer)) {
    if (refusal->lacks_contexts) return refusal->reason;
    throw Error("its slots are another job's too: " + refusal->reason);
  }
  try {
    publish_grant(grant_file(site, placed.job), std::get<Grant>(answer), placed.owner, placed.gpus);
  } catch (const std::exception&) {
    release_job(site, placed.job);
    throw;
  }
  return std::nullopt;
}

void release_job(const SiteFile& site, const std::string& job) {
  const std::filesystem::path file = grant_file(site, job);
  Agent(site.state, this_node()).release(job);
  std::filesystem::remove(file);
}

}  // namespace berth
