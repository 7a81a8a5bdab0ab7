#include "queue/engines/openpbs/engine.hpp"

#include <algorithm>
#include <map>

#include "managers/openpbs/client.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/openpbs/listings.hpp"
#include "queue/engines/openpbs/submission.hpp"

namespace berth::openpbs {
namespace {

class OpenPbsEngine final : public ClusterEngine {
 public:
  using ClusterEngine::ClusterEngine;

  std::string submit(const JobSpec& spec) override { return submit_job(site, spec); }

  Explanation explain(const std::string& id) override {
    Explanation explanation{first_waiting(id)};
    const Job& job = explanation.job;
    if (job.started || job.ended || !job.holds.empty()) return explanation;
    const auto start = job.reservation.value_or(JobReservation{}).start;
    explanation.estimate =
        start ? StartEstimate{.start = *start} : StartEstimate{StartEstimate::Uncertainty::undisclosed};
    return explanation;
  }

  std::vector<NodeStatus> nodes() override {
    std::vector<NodeStatus> all = read_nodes(Client(site).vnodes());
    // OpenPBS does not number a job's cores, so the jobs get numbers here in the order of their ids.
    std::map<std::string, std::vector<NodeJob>> jobs_on;
    std::map<std::string, int> next_core;
    for (const Job& job : jobs({.members = true})) {
      if (job.state != JobState::running) continue;
      for (const ExecHost& host : job.hosts) {
        NodeJob& here = jobs_on[host.name].emplace_back(NodeJob{job.id});
        while (std::ssize(here.cores) < host.slots.count) here.cores.push_back(next_core[host.name]++);
      }
    }
    for (NodeStatus& node : all) node.jobs = jobs_on[node.name];
    return all;
  }

  std::vector<QueueStatus> queues() override {
    std::vector<QueueStatus> all;
    std::ranges::transform(Client(site).queues(), std::back_inserter(all), read_queue);
    return all;
  }

  std::vector<ReservationStatus> reservations() override {
    throw unsupported_on(site.manager, "showres", "Use pbs_rstat.");
  }

  PlacementPolicy policy() override { return read_site(sources(), Cluster{}).policy.placement; }
  // A change of policy does not affect waiting jobs, because they keep the chunks that they were submitted
  // with.
  std::vector<ImpossibleJob> impossible_under(const MatchPolicy& /*policy*/) override { return {}; }

 private:
  std::vector<Job> list(std::optional<JobNumber> number, bool /*reasons*/) override {
    const Client client(site);
    std::vector<Job> jobs;
    for (const pbs::Status& status : number ? client.jobs_numbered(*number) : client.jobs()) {
      if (auto job = read_job(status)) jobs.push_back(*std::move(job));
    }
    return jobs;
  }
};

}  // namespace

std::unique_ptr<Engine> open_engine(const SiteFile& site) { return std::make_unique<OpenPbsEngine>(site); }

}  // namespace berth::openpbs
