#include "pbs_mom_plugin/prologue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "managers/job_grants.hpp"
#include "managers/torque/client.hpp"

namespace berth::torque {
namespace {

// The job's slots are read from the server's record of this node, which anyone may look at. The node file
// would not do, since only the job's first node has it. Nor would the job's record, since only the server's
// managers may look at other users' jobs.
Status this_node_status(const Client& server) {
  try {
    return server.nodes(host_name()).at(0);
  } catch (const Refused&) {
    for (const Status& node : server.nodes()) {
      if (is_this_machine(node.name)) return node;
    }
    throw;
  }
}

bool spans_nodes(const Environment& given) {
  if (variable(given, "PBS_NODENUM") != "0") return true;
  const std::string text = read_file(variable(given, "PBS_NODEFILE").value_or("/dev/null"));
  const auto names = words(text);
  return std::ranges::any_of(names, [&](std::string_view name) { return name != names.front(); });
}

ManagerGpus gpus_given(const Client& server, const Status& node, const std::string& job,
                       const Environment& given) {
  if (parse_integer(node["gpus"]).value_or(0) <= 0) return ManagerGpus::not_counted;
  bool has_some = false;
  try {
    // It reads like "n1-gpu/0+n2-gpu/1", and only the server can set it.
    const std::string listed_gpus = "+" + server.jobs(job).at(0)["exec_gpus"];
    has_some = listed_gpus.find(fmt::format("+{}-gpu/", node.name)) != std::string::npos;
  } catch (const Refused&) {
    // Without query_other_jobs the server keeps the record from root. The mom sets this from the job's
    // nodes=.
    has_some =
        lower_case(variable(given, "PBS_RESOURCE_NODES").value_or("")).find("gpus=") != std::string::npos;
  }
  return has_some ? ManagerGpus::some : ManagerGpus::none;
}

// When prologue.parallel fails, pbs_mom reports an error until it is told to stop, and the server marks the
// node down. The mom is waiting for this hook, so it will get to this request just after the failure.
void clear_mom_error(const SiteFile& site) {
  const Fd nothing = memory_file();
  spawn({.arguments = {site.command("momctl"), "-q", "clearmsg"},
         .descriptors = {nothing.get(), nothing.get(), nothing.get()},
         .new_session = true});
}

}  // namespace

bool run_prologue(const SiteFile& site, const std::string& job, const std::string& user,
                  const Environment& given) {
  const Client server(site);
  const Status node = this_node_status(server);
  const SlotList jobs = parse_node_jobs(node["jobs"]);
  const auto own = std::ranges::find(jobs, job, &SlotList::value_type::first);
  if (own == jobs.end()) throw Error(fmt::format("the server does not list it on {}.", node.name));

  // A user can set the hint too, but gains nothing that qsub would not give.
  const std::string hint = variable(given, hint_variable).value_or("");
  // The server takes a suspended job off the node's list.
  std::set<std::string> suspended = pbs::jobs_of_mom(site);
  for (const auto& [id, slots] : jobs) suspended.erase(id);
  const PlacedJob placed{.job = job,
                         .owner = owner_named(user),
                         .slots = own->second,
                         .node_slots = {parse_integer(node["np"]).value()},
                         .spans_nodes = spans_nodes(given),
                         .shares_contexts = hint.find(unshared_hint) == std::string::npos,
                         .alone = jobs.size() == 1 && hint.find(alone_hint) != std::string::npos,
                         .gpus = gpus_given(server, node, job, given),
                         .suspended_jobs = suspended};
  const auto shortage = grant_job(site, placed, [&](const std::vector<std::string>& /*granted*/) {
    std::set<std::string> ids = pbs::jobs_of_mom(site);
    for (const auto& [id, slots] : parse_node_jobs(server.nodes(node.name).at(0)["jobs"])) ids.insert(id);
    return ids;
  });
  if (!shortage) return true;
  if (variable(given, "PBS_NODENUM") != "0") clear_mom_error(site);
  report("berth", "requeueing it: " + *shortage);
  return false;
}

}  // namespace berth::torque
