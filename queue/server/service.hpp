#pragma once

#include "queue/server/dispatcher.hpp"

namespace berth::embedded {

// The embedded queue inside its server. Its calls are in service_jobs.cpp, service_listings.cpp and
// service_site.cpp.
class Service : public Engine {
 public:
  explicit Service(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  std::string submit(const JobSpec& spec) override;
  void cancel(const Selection& jobs, const Seconds& grace) override;
  void alter(const Selection& jobs, const JobAttributes& changes) override;
  void hold(const Selection& jobs, const std::string& holds) override;
  void release(const Selection& jobs, const std::string& holds) override;
  void run(const std::string& id, const std::vector<std::string>& hosts) override;
  void signal(const std::string& id, const int& number) override;

  std::vector<Job> jobs(const JobQuery& query) override;
  // Does not wait: the server does that.
  Job wait_for(const std::string& id) override { return known_job(id); }
  Explanation explain(const std::string& id) override;

  std::vector<NodeStatus> nodes() override;
  void mark_nodes(const std::map<std::string, NodeMark>& marks) override;
  std::vector<QueueStatus> queues() override;

  ReservationStatus reserve(const ReservationRules& rules) override;
  void unreserve(const std::string& name) override;
  std::vector<ReservationStatus> reservations() override;

  SiteSources sources() override { return dispatcher_.setup().sources; }
  SitePolicy policy() override { return roster().site().policy.placement; }
  std::vector<Stranded> stranded_by(const MatchPolicy& policy) override;
  void set_match_policy(const MatchPolicy& policy) override;

  // `berth up`. The marks and reservations stay.
  void configure(const Setup& given);
  // `berth up --reset`. The marks and reservations go, and the jobs stay.
  void reset(const Setup& given) { dispatcher_.adopt({given.sources, given.sysfs}); }
  // Carries on with the stored setup, or with `fallback` if there is none. Does nothing once there is one.
  void resume(const Setup& fallback);

 private:
  Roster& roster() const { return dispatcher_.roster(); }
  Job known_job(const std::string& id) const;
  // Those that are not complete, of which there must be one. An array that is selected whole comes first.
  std::vector<Job> select(const Selection& selection) const;
  // Throws if the job could never run. Gives it the default walltime.
  void check(Job& job) const;
  // Gives the other jobs that a `before` changes.
  std::vector<Job> set_dependencies(Job& job, const std::string& list) const;
  void change(std::vector<Job> jobs, const std::function<void(Job&)>& edit);

  Dispatcher& dispatcher_;
};

}  // namespace berth::embedded
