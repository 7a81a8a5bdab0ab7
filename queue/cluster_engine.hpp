#pragma once

#include "managers/site_file.hpp"
#include "queue/engine.hpp"

namespace berth {

// The site's maui.cfg and match policy, as they are now.
SiteSources sources_of(const SiteFile& site);

// What Torque and Slurm have in common as engines. What one of them does not override fails by name.
class ClusterEngine : public Engine {
 public:
  explicit ClusterEngine(SiteFile its_site) : site(std::move(its_site)) {}

  void cancel(const Selection& jobs, const Seconds& grace) override;
  void alter(const Selection& jobs, const JobAttributes& changes) override;
  void hold(const Selection& jobs, const std::string& holds) override;
  void release(const Selection& jobs, const std::string& holds) override;
  void run(const std::string& id, const std::vector<std::string>& hosts) override;
  void signal(const std::string& id, const int& number) override;
  void mark_nodes(const std::map<std::string, NodeMark>& marks) override;
  ReservationStatus reserve(const ReservationRules& rules) override;
  void unreserve(const std::string& name) override;
  std::vector<ReservationStatus> reservations() override;

  std::vector<Job> jobs(const JobQuery& query) override;
  Job wait_for(const std::string& id) override;
  SiteSources sources() override { return sources_of(site); }
  void set_match_policy(const MatchPolicy& policy) override;

 protected:
  // Single jobs and arrays' members. With a number, others than that job's may be left out.
  virtual std::vector<Job> list(std::optional<JobNumber> number, bool reasons) = 0;
  // An array's first member that waits, or else the job itself.
  Job first_waiting(const std::string& id);
  Error unsupported(std::string_view what, std::string_view remedy) const;

  SiteFile site;
};

}  // namespace berth
