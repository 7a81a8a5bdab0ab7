#include "managers/slurm/hooks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"
#include "managers/job_grants.hpp"
#include "managers/slurm/client.hpp"

namespace berth::slurm {
namespace {

// The value of KEY in scontrol's record of a job, up to the end of its line. A job's name can forge these,
// but gains only what its user could have asked for.
std::string_view field_of(std::string_view record, std::string_view key) {
  const auto at = record.find(fmt::format(" {}=", key));
  return at == std::string_view::npos ? "" : first_line(record.substr(at + key.size() + 2));
}

std::string record_of(const Client& slurm, const std::string& job) {
  std::string record = slurm.run({"scontrol", "--details", "show", "job", job});
  // The number of an array's last member also stands for all of them. The first line gives these numbers
  // before any text of the user's.
  const auto first = words(first_line(record));
  if (first.size() < 2 || first[1] != "ArrayJobId=" + job) return record;
  for (const Row& row : slurm.table({"squeue", "--jobs=" + job}, std::array{"JobID", "ArrayTaskID"})) {
    if (row.at("JobID") == job)
      return slurm.run({"scontrol", "--details", "show", "job", job + "_" + row.at("ArrayTaskID")});
  }
  throw Error("Slurm no longer has it.");
}

// A share of a GPU, through MPS or a shard, counts as having one.
ManagerGpus gpus_given(std::string_view node_gres, std::string_view job_gres) {
  if (count_in_gres(node_gres, "gpu") == 0) return ManagerGpus::not_counted;
  const auto has = [&](const char* name) { return count_in_gres(job_gres, name) > 0; };
  return has("gpu") || has("mps") || has("shard") ? ManagerGpus::some : ManagerGpus::none;
}

// Every node of a job runs this at once, so it asks the controller only for one job's and one node's record.
PlacedJob read_placed_job(const Client& slurm, const std::string& job, const std::string& node, Owner owner) {
  const std::string record = record_of(slurm, job);
  const auto node_cpus = parse_node_cpus(record);
  const auto here = std::ranges::find(node_cpus, node, &NodeCpus::node);
  const auto sizes = slurm.table({"sinfo", "--all", "--Node", "--nodes=" + node}, std::array{"CPUs", "Gres"});
  if (here == node_cpus.end() || here->cpus.empty() || sizes.empty())
    throw Error(fmt::format("Slurm does not say plainly which CPUs it has on {}.", node));

  PlacedJob placed{
      .job = job,
      .owner = owner,
      .slots = here->cpus,
      .node_slots = {parse_integer(sizes.front().at("CPUs")).value()},
      .spans_nodes = node_cpus.size() > 1,
      .shares_contexts = field_of(record, "Comment").find("sharedcontexts=no") == std::string::npos,
      .gpus = gpus_given(sizes.front().at("Gres"), here->gres)};
  // A job with --exclusive gets all of the node's CPUs, which may be more than it will have ranks. Its claim
  // is then cut to its number of tasks on the node.
  placed.alone = std::ssize(placed.slots) == placed.node_slots.count;
  const std::int64_t tasks =
      parse_integer(split(field_of(record, "NtasksPerN:B:S:C"), ':').front()).value_or(0);
  if (placed.alone && tasks > 0 && tasks < placed.node_slots.count)
    placed.slots.erase(std::next(placed.slots.begin(), tasks), placed.slots.end());
  return placed;
}

// The jobs that have a step on this machine. Slurm runs a process as root for each step, with a title such
// as "slurmstepd: [12.batch]".
std::set<std::string> jobs_with_steps() {
  constexpr std::string_view title = "slurmstepd: [";
  constexpr std::size_t longest_title = 64;
  std::set<std::string> jobs;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    struct stat status {};
    if (!parse_integer(process.path().filename().native()) || ::stat(process.path().c_str(), &status) != 0 ||
        status.st_uid != 0)
      continue;
    try {
      const std::string command = read_up_to(open_file(process.path() / "cmdline", O_RDONLY).get(),
                                             longest_title, "a process's title");
      if (command.starts_with(title))
        jobs.insert(command.substr(title.size(), command.find('.') - title.size()));
    } catch (const Error&) {
      // The process has ended.
    }
  }
  return jobs;
}

}  // namespace

void run_prolog(const SiteFile& site, const std::string& job, const Environment& given) {
  const Client slurm(site);
  const std::string node = variable(given, "SLURMD_NODENAME").value_or(host_name());
  // slurmd sets these two, and a job cannot.
  const auto id_in = [&](const char* name) {
    const auto id = parse_integer(variable(given, name).value_or(""));
    if (!id) throw Error(fmt::format("slurmd has not set {}.", name));
    return *id;
  };
  const Owner owner{static_cast<uid_t>(id_in("SLURM_JOB_UID")), static_cast<gid_t>(id_in("SLURM_JOB_GID"))};
  const auto shortage =
      grant_job(site, read_placed_job(slurm, job, node, owner), [&](const std::vector<std::string>& granted) {
        std::set<std::string> jobs = jobs_with_steps();
        // squeue fetches every job from the controller, so it is run only if some grant has no step here.
        if (std::ranges::all_of(granted, [&](const std::string& id) { return jobs.contains(id); }))
          return jobs;
        jobs.clear();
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
