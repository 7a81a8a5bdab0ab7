#pragma once

#include "queue/engines/embedded/job_page.hpp"
#include "queue/server/caller.hpp"
#include "queue/server/dispatcher.hpp"
#include "queue/server/start_estimator.hpp"

namespace berth::embedded {

// An explanation that lacks only its start estimate, which is the slow part.
struct PreparedExplanation {
  Explanation explanation;
  // This is empty if there is nothing to estimate.
  StartEstimator estimator;

  Explanation finish() const;
};

// Carries out the clients' requests inside the server. Its methods are defined in service_jobs.cpp,
// service_listings.cpp, service_counts.cpp and service_site.cpp.
class Service : public EmbeddedEngine {
 public:
  explicit Service(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  // The shared queue calls this before each request.
  void serve_as(Caller caller) { caller_ = std::move(caller); }
  const Caller& caller() const { return caller_; }

  std::string submit(const JobSpec& spec) override;
  void cancel(const Selection& jobs, const Seconds& grace) override;
  void alter(const Selection& jobs, const JobAttributes& changes) override;
  void hold(const Selection& jobs, const std::string& holds) override;
  void release(const Selection& jobs, const std::string& holds) override;
  void run(const std::string& id, const std::vector<std::string>& hosts) override;
  void rerun(const std::string& id) override;
  void swap_order(const std::string& first, const std::string& second) override;
  void set_system_priority(const std::string& id, const SystemPriority& priority) override;
  void signal(const std::string& id, const int& number) override;

  JobPage job_page(const JobQuery& query);
  // This returns all pages at once. Only an older client asks it for more than one job.
  std::vector<Job> jobs(const JobQuery& query) override;
  // One page of Store::ended_in().
  std::vector<Job> ended_jobs(const TimeSpan& period, const JobKey& after);
  std::vector<JobCount> job_counts(const CountBy& detail) override;
  // This returns the job as it is now. server.cpp holds the reply back until the job has ended.
  Job wait_for(const std::string& id) override { return known_job(id); }
  // The server takes these two steps apart; see explainer.hpp.
  Explanation explain(const std::string& id) override { return prepare_explanation(id).finish(); }
  PreparedExplanation prepare_explanation(const std::string& id);

  std::vector<NodeStatus> nodes() override;
  void mark_nodes(const std::map<std::string, NodeMark>& marks) override;
  std::vector<QueueStatus> queues() override;

  ReservationStatus reserve(const ReservationRules& rules) override;
  void unreserve(const std::string& name) override;
  std::vector<ReservationStatus> reservations() override;

  PriorityReport priorities() override;
  FairShareReport fair_share() override;
  std::vector<BackfillWindow> backfill_windows(const BackfillQuery& query) override;
  ServerAttributes attributes() override { return dispatcher_.config().attributes; }
  void change_attributes(const std::vector<AttributeChange>& changes) override;
  SiteSources sources() override { return dispatcher_.config().sources; }
  PlacementPolicy policy() override { return job_table().site().policy.placement; }
  std::vector<ImpossibleJob> impossible_under(const MatchPolicy& policy) override;
  void set_match_policy(const MatchPolicy& policy) override;

  // Takes a new site for `berth up`, and keeps the node marks and reservations.
  void configure(const QueueConfig& given);
  // Takes a new site for `berth up --reset`. The node marks and reservations are dropped, and the jobs are
  // kept.
  void reset(const QueueConfig& given) { dispatcher_.apply_config({given.sources, given.sysfs}); }
  // Carries on with the stored configuration, or with `fallback` if there is none. It does nothing if the
  // queue is configured already.
  void resume(const QueueConfig& fallback);
  // The shared queue reads the files that the site file names: at its start, and for `berth reload`. If one
  // is bad at the start, it carries on with the stored configuration.
  void resume_from_site_file();
  void reload();

 private:
  JobTable& job_table() const { return dispatcher_.job_table(); }
  Job known_job(const std::string& id) const;
  // The same, but it also throws if the caller may not change the job.
  Job own_job(const std::string& id) const;
  // The selected jobs that are not complete. It throws if there are none. If a whole array is selected, the
  // array's own record comes first.
  std::vector<Job> select(const Selection& selection) const;
  // Throws if the job could never run. It also gives the job the default walltime, if it has none.
  void check(Job& job) const;
  // Throws if so many more jobs would be past the limit for one user of the shared queue.
  void check_callers_capacity(std::size_t jobs) const;
  void check_queue_is_enabled(const std::string& queue) const;
  // Gives the job the dependencies in `list`. Returns the other jobs that a `before` has changed.
  std::vector<Job> set_dependencies(Job& job, const std::string& list) const;
  void change(std::vector<Job> jobs, const std::function<void(Job&)>& edit);

  Dispatcher& dispatcher_;
  Caller caller_;
};

}  // namespace berth::embedded
