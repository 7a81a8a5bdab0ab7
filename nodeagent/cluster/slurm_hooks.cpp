#include "nodeagent/cluster/slurm_hooks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "nodeagent/cluster/admission.hpp"
#include "nodeagent/cluster/slurm_client.hpp"

namespace berth::slurm {
namespace {

Arrival read_arrival(const Client& slurm, const std::string& job, const std::string& node) {
  const auto facts =
      slurm.table({"squeue", "--jobs=" + job}, std::array{"JobID", "ArrayJobID", "ArrayTaskID", "UserID",
                                                          "GroupID", "NumNodes", "NTPerNode", "Comment"});
  // The number of an array's last member also stands for all of them.
  const auto own = std::ranges::find(facts, job, [](const Row& row) { return row.at("JobID"); });
  if (own == facts.end()) throw Error("Slurm no longer has it.");
  const std::string alone =
      own->at("ArrayTaskID").empty() ? job : own->at("ArrayJobID") + "_" + own->at("ArrayTaskID");
  const auto holdings = parse_holdings(slurm.run({"scontrol", "--details", "show", "job", alone}));
  const auto here = std::ranges::find(holdings, node, &Holding::node);
  const auto sizes = slurm.table({"sinfo", "--all", "--Node", "--nodes=" + node}, std::array{"CPUs"});
  if (here == holdings.end() || here->cpus.empty() || sizes.empty())
    throw Error(fmt::format("Slurm does not say plainly which CPUs it has on {}.", node));
  const auto number = [](const std::string& text) { return parse_integer(text).value(); };
  Arrival arrival{.job = job,
                  .owner = {static_cast<uid_t>(number(own->at("UserID"))),
                            static_cast<gid_t>(number(own->at("GroupID")))},
                  .slots = here->cpus,
                  .node_slots = {number(sizes.front().at("CPUs"))},
                  .spans_nodes = own->at("NumNodes") != "1",
                  .shares_contexts = own->at("Comment").find("sharedcontexts=no") == std::string::npos};
  // With --exclusive, it has more CPUs than it will have ranks.
  arrival.alone = std::ssize(arrival.slots) == arrival.node_slots.count;
  const std::int64_t tasks = parse_integer(own->at("NTPerNode")).value_or(0);
  if (arrival.alone && tasks > 0 && tasks < arrival.node_slots.count)
    arrival.slots.erase(std::next(arrival.slots.begin(), tasks), arrival.slots.end());
  return arrival;
}

}  // namespace

void run_prolog(const SiteFile& site, const std::string& job, const std::string& node) {
  const Client slurm(site);
  const auto shortage = admit_job(site, read_arrival(slurm, job, node), [&] {
    std::set<std::string> jobs;
    for (const Row& row : slurm.table({"squeue", "--all", "--nodelist=" + node}, std::array{"JobID"}))
      jobs.insert(row.at("JobID"));
    return jobs;
  });
  if (!shortage) return;
  report("berth", "requeueing it: " + *shortage);
  slurm.run({"scontrol", "requeue", job});
}

std::string task_prolog_lines(const EnvironmentChange& change) {
  std::string lines;
  for (const auto& [name, value] : change.set) lines += fmt::format("export {}={}\n", name, value);
  for (const std::string& name : change.unset) lines += fmt::format("unset {}\n", name);
  return lines;
}

}  // namespace berth::slurm
