#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "maui_policy/config/site.hpp"
#include "maui_policy/schedule/availability.hpp"
#include "maui_policy/schedule/equivalence_class.hpp"
#include "maui_policy/schedule/usage_tracker.hpp"

namespace berth {

// What an engine tells the scheduler about a job that no hold or dependency keeps back.
struct Applicant {
  JobKey key = 0;
  Request request;
  Credentials credentials;
  // Its queue time counts from here, and it does not start before.
  Time eligible;
  // qsub -p: added to its priority.
  int boost = 0;
  // At most so many jobs of this array run at once. 0 is no limit.
  std::string array;
  std::int64_t slot_limit = 0;
  // On all of the site's jobs together.
  Limits site_limits;
};

// A request with its demand. Jobs that ask the same of the same hosts share one.
struct Shape {
  Request request;
  // Empty unless the queue has rules of its own.
  std::string queue;
  Demand demand;
};

// All that can tell one job's room from another's, apart from walltime.
struct Footprint {
  std::shared_ptr<const Shape> shape;
  // 0 for every job while no node is kept to one user.
  UserId user = 0;
  std::vector<Standing> standings;

  friend auto operator<=>(const Footprint&, const Footprint&) = default;
};

// All that the policy can tell jobs apart by, if age alone puts them in order.
struct Profile {
  Footprint footprint;
  AccountIds accounts;
  int boost = 0;
  // These two are set only if the order depends on them in another way.
  Seconds walltime{};
  Time eligible;

  friend auto operator<=>(const Profile&, const Profile&) = default;
};

// The state that the scheduling cycle works on: every job that waits or runs, and where. It is a plain value
// with no clock, so a copy can be played forward.
class Schedule {
 public:
  enum class Stage { deferred, capped, waiting, running };
  struct Entry {
    Profile profile;
    Turn turn;
    UserId user = 0;
    Stage stage = Stage::waiting;
    // Of its stay, if it runs or has a plan.
    std::optional<Span> span;
    std::size_t hosts = 0;

    const Demand& demand() const { return profile.footprint.shape->demand; }
  };

  Schedule(const Site& site, Time now, Seconds utc_offset);

  // Why the job could never run, and what would work. Empty if it could.
  std::string refusal(const Applicant& applicant) const;

  void enqueue(const Applicant& applicant);
  // Only node, slots and contexts need be given. The time may lie in the past.
  void start(JobKey job, Time time, std::vector<Allotment> hosts);
  // Keeps the room for a job that is to start later.
  void plan(JobKey job, Time time, std::vector<Allotment> hosts);
  Stay unplan(JobKey job);
  // Whatever its stage, and even if it is not there.
  void remove(JobKey job, Time time);
  void update(NodeIndex index, const Node& node);
  void set_utc_offset(Seconds offset) { timeline_.utc_offset = offset; }

  // Lets in the jobs whose time has come, and brings fair share up to date.
  void advance(Time now);
  // Whether room has been freed since the last call.
  bool take_freed() { return std::exchange(freed_, false); }
  // When a cycle might next start a job although nothing else has happened. Otherwise forever.
  Time next_event(Time now) const;
  bool has_deferred() const { return !deferred_.empty(); }

  const SchedulerPolicy& policy() const { return *policy_; }
  const Timeline& timeline() const { return timeline_; }
  const Accounts& accounts() const { return accounts_; }
  const std::map<Profile, JobLine>& lines() const { return lines_; }
  const std::set<JobKey>& planned() const { return planned_; }
  const std::unordered_map<JobKey, Entry>& jobs() const { return jobs_; }
  // For a job at the stage `capped`.
  const std::string& cap_exceeded_by(JobKey job) const { return caps_exceeded_.at(job); }
  const Stay& stay_of(JobKey job) const {
    return timeline_.stays().at({jobs_.at(job).span.value().end, job});
  }

  Seeker seeker(JobKey job) const;
  double priority_of(const Profile& profile, const Turn& turn, Time now) const;

 private:
  struct ByGeometry {
    using is_transparent = void;
    struct Key {
      const Request& request;
      std::string_view queue;
      std::optional<std::int64_t> most_hosts;
    };
    static auto tied(const Key& key) { return std::tuple(key.request.geometry(), key.queue, key.most_hosts); }
    static auto tied(const std::shared_ptr<const Shape>& shape) {
      return tied(Key{shape->request, shape->queue, shape->demand.most_hosts});
    }
    bool operator()(const auto& a, const auto& b) const { return tied(a) < tied(b); }
  };

  std::shared_ptr<const Shape> shape_of(const Applicant& applicant);
  void tell_users_apart();
  void leave_queue(Entry& entry);
  void book(Entry& entry, Time time, bool running, std::vector<Allotment> hosts);
  Charge charge_of(const Entry& entry) const;

  std::shared_ptr<const SchedulerPolicy> policy_;
  Timeline timeline_;
  Accounts accounts_;
  // Slots for each MiB in the whole cluster.
  double slots_per_memory_ = 0;

  std::unordered_map<JobKey, Entry> jobs_;
  std::map<Profile, JobLine> lines_;
  std::set<std::pair<Time, JobKey>> deferred_;
  std::set<JobKey> planned_;
  std::map<JobKey, std::string> caps_exceeded_;

  std::set<std::shared_ptr<const Shape>, ByGeometry> shapes_;
  std::unordered_map<std::string, UserId> users_;
  bool users_matter_ = false;
  bool freed_ = false;
  Time now_;
};

// The fewest hosts that the demand could be placed on, going by the request alone.
std::size_t fewest_hosts(const Demand& demand);

}  // namespace berth
