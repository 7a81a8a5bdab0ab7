#include "queue/engines/slurm/engine.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/slurm/batch_script.hpp"
#include "queue/engines/slurm/listings.hpp"
#include "queue/engines/slurm/submission.hpp"

namespace berth::slurm {
namespace {

class SlurmEngine final : public ClusterEngine, public JobControlEngine {
 public:
  using ClusterEngine::ClusterEngine;

  std::string submit(const JobSpec& spec) override {
    Job job = new_job(0, false, spec, seconds_now());
    apply(spec.attributes, job);
    const Site local = site_on(list_partitions(slurm_).named(spec.attributes.queue.value_or("")).nodes);
    const Request request = parse_resource_list(job.resources);
    Geometry geometry = geometry_of(request, local.cluster, local.policy.placement);
    // After `berth setup --undo` the controller may still list contexts, but it is about to forget them.
    if (!site_is_named()) geometry.contexts = {};
    job.mpi_type = mpi_type(request, local.cluster[geometry.example], local.policy.placement);
    std::vector<std::string> command = sbatch_options(job, spec, geometry, local);
    command.insert(command.begin(), "sbatch");
    // sbatch passes its umask on, and Slurm creates the output files with it.
    ::umask(spec.umask);
    const std::string answer = slurm_.run(command, batch_script(job, spec));
    const auto number = parse_integer(trim(answer.substr(0, answer.find(';'))));
    if (!number) throw Error(fmt::format("sbatch has answered {}.", quote(answer)));
    return job_id(job_key(*number), !spec.array.empty());
  }

  void cancel(const Selection& jobs, const Seconds& grace) override {
    if (grace != usual_grace)
      throw unsupported_on(site.manager, "qdel -W", "The delay is KillWait in slurm.conf.");
    slurm_.run({"scancel", unfinished(jobs)});
  }

  void alter(const Selection& jobs, const JobAttributes& changes) override {
    std::vector<std::string> command = update_settings(changes);
    if (!command.empty()) {
      command.insert(command.begin(), {"scontrol", "update", "JobId=" + unfinished(jobs)});
      slurm_.run(command);
    }
    if (changes.holds) changes.holds->empty() ? release(jobs, "") : hold(jobs, *changes.holds);
  }

  // Slurm has one hold, which is the user's or an administrator's.
  void hold(const Selection& jobs, const std::string& holds) override {
    if (!holds.empty()) slurm_.run({"scontrol", holds == "u" ? "uhold" : "hold", unfinished(jobs)});
  }
  void release(const Selection& jobs, const std::string& /*holds*/) override {
    slurm_.run({"scontrol", "release", unfinished(jobs)});
  }

  void signal(const std::string& id, const int& number) override {
    const std::vector<Job> members = named_jobs({id, true});
    if (std::ranges::none_of(members, [](const Job& job) { return job.started && !job.ended; }))
      throw invalid_for_state(id, "not running");
    slurm_.run({"scancel", "--full", fmt::format("--signal={}", number), unfinished({id})});
  }

  void rerun(const std::string& id) override {
    if (const Job job = named_jobs({id}).at(0); !job.started || job.ended || job.members)
      throw invalid_for_state(id, "not a running job");
    slurm_.run({"scontrol", "requeue", unfinished({id})});
  }

  Explanation explain(const std::string& id) override {
    Explanation explanation{first_waiting(id)};
    const Job& job = explanation.job;
    if (job.started || job.ended || !job.holds.empty()) return explanation;
    const auto start = expected_starts_[job.key];
    explanation.estimate =
        start ? StartEstimate{.start = *start} : StartEstimate{StartEstimate::Uncertainty::undisclosed};
    return explanation;
  }

  std::vector<NodeStatus> nodes() override {
    std::vector<NodeStatus> all = list_partitions(slurm_).nodes;
    std::map<std::string, std::vector<NodeJob>> jobs_on;
    for (const Job& job : jobs({.members = true})) {
      for (const ExecHost& host : job.ended ? std::vector<ExecHost>{} : job.hosts)
        jobs_on[host.name].push_back({job.id, host.cores});
    }
    for (NodeStatus& node : all) node.jobs = jobs_on[node.name];
    return all;
  }

  // Slurm keeps a note only for a node that is out of service.
  void mark_nodes(const std::map<std::string, NodeMark>& marks) override {
    for (const NodeStatus& node : list_partitions(slurm_).nodes) {
      const auto mark = marks.find(node.name);
      if (mark == marks.end()) continue;
      const auto& [offline, note] = mark->second;
      if (offline) {
        slurm_.run({"scontrol", "update", "NodeName=" + node.name, "State=DRAIN",
                    "Reason=" + (note.empty() ? "offline" : note)});
      } else if (node.mark.offline) {
        slurm_.run({"scontrol", "update", "NodeName=" + node.name, "State=UNDRAIN"});
      } else if (note != node.mark.note) {
        throw unsupported_on(site.manager, "a note on a node that is in service", "Add -o.");
      }
    }
  }

  std::vector<QueueStatus> queues() override {
    std::vector<QueueStatus> all;
    for (const Partition& partition : list_partitions(slurm_).all) all.push_back(partition.status);
    return all;
  }

  std::vector<ReservationStatus> reservations() override {
    throw unsupported_on(site.manager, "showres", "Use `scontrol show reservation`.");
  }

  PlacementPolicy policy() override { return site_on({}).policy.placement; }
  // A change of policy does not affect waiting jobs, because they keep the geometry that they were submitted
  // with.
  std::vector<ImpossibleJob> impossible_under(const MatchPolicy& /*policy*/) override { return {}; }

 private:
  std::vector<Job> list(std::optional<JobNumber> number, bool /*reasons*/) override {
    std::vector<Job> jobs;
    for (auto& [job, expected_start] : list_jobs(slurm_, number)) {
      expected_starts_[job.key] = expected_start;
      jobs.push_back(std::move(job));
    }
    return jobs;
  }

  // The site's policy on these nodes. NODECFG lines do not apply, because the nodes are as Slurm has them.
  Site site_on(const Cluster& cluster) {
    Site local = read_site(sources(), cluster);
    local.cluster = cluster;
    return local;
  }

  // The selected jobs that have not ended, in Slurm's notation. This throws if there are none, because
  // scancel says nothing about a job that it does not know.
  std::string unfinished(const Selection& selection) {
    std::vector<Job> members = named_jobs({selection.id, true});
    const auto indices = selection.indices.empty() ? std::vector<ArrayIndex>{}
                                                   : parse_array_request(selection.indices).indices;
    std::vector<int> chosen;
    for (const Job& job : members) {
      const ArrayIndex index = index_of(job.key).value_or(-1);
      if (!job.ended && (indices.empty() || std::ranges::binary_search(indices, index)))
        chosen.push_back(static_cast<int>(index));
    }
    if (chosen.empty()) throw invalid_for_state(selection.id, "complete");
    const JobKey key = parse_job_id(selection.id).value().key;
    return indices.empty() ? slurm_id(key) : fmt::format("{}_[{}]", number_of(key), number_ranges(chosen));
  }

  Client slurm_{site};
  std::map<JobKey, std::optional<Time>> expected_starts_;
};

}  // namespace

std::unique_ptr<JobControlEngine> open_engine(const SiteFile& site) {
  return std::make_unique<SlurmEngine>(site);
}

}  // namespace berth::slurm
