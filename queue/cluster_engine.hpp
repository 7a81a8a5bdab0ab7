#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "managers/site_file.hpp"
#include "queue/engine.hpp"
#include "queue/site_sources.hpp"

namespace berth {

// The refusal "`what` is not supported on Torque", or on another manager.
Error unsupported_on(Manager manager, std::string_view what, std::string_view remedy);

// What the engines of the clusters' managers have in common. They list an array as its members, none can call
// back when a job ends, and the match policy is kept in the site file.
class ClusterEngine : public virtual Engine {
 public:
  explicit ClusterEngine(SiteFile its_site) : site(std::move(its_site)) {}

  std::vector<Job> jobs(const JobQuery& query) override;
  std::vector<JobCount> job_counts(const CountBy& detail) override;
  void reuse_listing() override { reused_ = list(std::nullopt, true); }
  Job wait_for(const std::string& id) override;
  SiteSources sources() override { return sources_of(site); }
  void set_match_policy(const MatchPolicy& policy) override;

 protected:
  // Lists single jobs and the members of arrays. If a number is given, the list may leave other jobs out.
  virtual std::vector<Job> list(std::optional<JobNumber> number, bool reasons) = 0;
  // The same as jobs(), but an empty id is an unknown job, and does not select all of them. So the list is
  // never empty.
  std::vector<Job> named_jobs(const JobQuery& query);
  // The first waiting member of an array, or else the job itself.
  Job first_waiting(const std::string& id);

  SiteFile site;

 private:
  // The same as list(), but from the reused listing if there is one.
  std::vector<Job> current_list(std::optional<JobNumber> number, bool reasons);

  std::optional<std::vector<Job>> reused_;
};

}  // namespace berth
