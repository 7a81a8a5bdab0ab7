#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "managers/configured_managers.hpp"
#include "maui_policy/schedule/start_estimate.hpp"
#include "queue/job.hpp"
#include "queue/pbs_error.hpp"

namespace berth {

// A job, or an array's members: all, or those with these indices, as for `-t`.
struct Selection {
  std::string id;
  std::string indices;
};

struct JobQuery {
  // Empty for those that wait or run, and those that ended lately.
  std::string id;
  // An array as its members, and not as one job.
  bool members = false;
  // Costs more: see Job::comment and Job::binding_rule.
  bool reasons = false;
};

struct Explanation {
  Job job;
  // In the way of a job that waits.
  std::vector<std::string> nodes;
  std::vector<std::string> jobs;
  // Absent unless it waits for something that can be foreseen.
  std::optional<Forecast> forecast;
};

// A waiting job that a change would make impossible.
struct Stranded {
  std::string id;
  std::string reason;
};

struct NodeJob {
  std::string id;
  std::vector<int> cores;
};

// What an administrator says of a node.
struct NodeMark {
  bool offline = false;
  std::string note;
};

struct NodeStatus {
  std::string name;
  Slots cores;
  Slots free;
  std::vector<std::string> properties;
  std::optional<Bytes> memory;
  Contexts contexts;
  // On units with an active port.
  Contexts usable_contexts;
  Contexts free_contexts;
  std::vector<NodeJob> jobs;
  NodeMark mark;
  // Its manager has lost touch with it.
  bool down = false;
};

struct QueueStatus {
  std::string name;
  JobCaps caps;
  std::optional<std::int64_t> most_running;
};

struct ReservationStatus {
  ReservationRules rules;
  bool standing = false;
  // The current or the next.
  Span window;
  std::vector<HostShare> hosts;
};

// The resource manager behind the PBS commands. A call that is refused throws, a PbsError if Torque has one
// for it.
class Engine {
 public:
  virtual ~Engine() = default;

  // Gives the job's id.
  virtual std::string submit(const JobSpec& spec) = 0;
  // A running job has `grace` between SIGTERM and SIGKILL.
  virtual void cancel(const Selection& jobs, const Seconds& grace) = 0;
  virtual void alter(const Selection& jobs, const JobAttributes& changes) = 0;
  virtual void hold(const Selection& jobs, const std::string& holds) = 0;
  virtual void release(const Selection& jobs, const std::string& holds) = 0;
  // With `hosts` not empty, on no others.
  virtual void run(const std::string& id, const std::vector<std::string>& hosts) = 0;
  virtual void signal(const std::string& id, const int& number) = 0;

  virtual std::vector<Job> jobs(const JobQuery& query) = 0;
  virtual Job wait_for(const std::string& id) = 0;
  virtual Explanation explain(const std::string& id) = 0;

  virtual std::vector<NodeStatus> nodes() = 0;
  virtual void mark_nodes(const std::map<std::string, NodeMark>& marks) = 0;
  virtual std::vector<QueueStatus> queues() = 0;

  // Gives the reservation, with the name that it got.
  virtual ReservationStatus reserve(const ReservationRules& rules) = 0;
  virtual void unreserve(const std::string& name) = 0;
  virtual std::vector<ReservationStatus> reservations() = 0;

  virtual SiteSources sources() = 0;
  virtual SitePolicy policy() = 0;
  virtual std::vector<Stranded> stranded_by(const MatchPolicy& policy) = 0;
  virtual void set_match_policy(const MatchPolicy& policy) = 0;
};

// Torque's default kill_delay.
inline constexpr Seconds usual_grace{2};

enum class IfDown { fail, start };

// The manager that this machine is configured for, if neither a site file nor the user's `berth up` has
// chosen an engine. It throws if there are several, or one that berth cannot use.
std::optional<ConfiguredManager> detected_manager();
// That manager's site, or else this_site().
SiteFile engine_site();

// The engine that this user's commands talk to.
std::unique_ptr<Engine> open_engine(IfDown if_down = IfDown::fail);
bool engine_is_up();
// Throws on a cluster.
void require_embedded_queue(std::string_view feature);

}  // namespace berth
