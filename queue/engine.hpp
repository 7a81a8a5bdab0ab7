#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "maui_policy/schedule/reports.hpp"
#include "maui_policy/schedule/start_estimate.hpp"
#include "queue/job.hpp"
#include "queue/job_query.hpp"
#include "queue/pbs_error.hpp"
#include "queue/server_attributes.hpp"

// queue/ has the job as users see it, and the interface through which commands reach a resource manager. Such
// a manager, behind that interface, is an engine: berth's own embedded queue, Torque, Slurm or OpenPBS.
// engines/ has the commands' side of each. server/ is the embedded queue's daemon, and sched/ is `berth
// sched`, which schedules a Torque server.
//
// One job takes this path:
//  1. cli/pbs/ turns qsub's options and script into a JobSpec (job.hpp).
//  2. engines/open_engine.hpp chooses the engine, and Engine::submit gives the job an id (job_id.hpp).
//  3. On the embedded queue and on Torque, job_scheduling.hpp turns the Job into a PendingJob, and
//     maui_policy/schedule/ decides when and where it runs. Slurm and OpenPBS decide that by themselves.
//  4. On the embedded queue and on Slurm, job_environment.hpp gives the script its PBS_ variables and node
//     file.
//  5. Engine::jobs and Engine::explain report the job as a Job, whichever engine has it.
//
// These always hold:
//  - Only plain values cross the interface, so the embedded queue can send every call over a socket.
//  - No method has a default that throws. What only some engines do is in a derived interface.
//  - The files in this folder know no particular engine.
namespace berth {

// The jobs that a command acts on: one job, a whole array, or the members with these indices, as for `-t`.
struct Selection {
  std::string id;
  std::string indices;
};

using JobVisitor = std::function<void(Job)>;

// Counting by rule also splits the waiting jobs by what keeps them waiting, which takes longer.
enum class CountBy { state, rule };

// What `berth why`, checkjob and showstart print about one job.
struct Explanation {
  Job job;
  // The nodes and the other jobs that a waiting job waits for.
  std::vector<std::string> nodes;
  std::vector<std::string> jobs;
  // This is absent for a job that has started, or that waits for something unforeseeable such as a hold.
  std::optional<StartEstimate> estimate;
};

// A waiting job that could never run after a change of policy.
struct ImpossibleJob {
  std::string id;
  std::string reason;
};

struct NodeJob {
  std::string id;
  std::vector<int> cores;
};

// What an administrator has set with pbsnodes -o and -N.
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
  // The contexts of the adapters that have an active port.
  Contexts usable_contexts;
  Contexts free_contexts;
  std::vector<NodeJob> jobs;
  NodeMark mark;
  // The resource manager has lost contact with the node.
  bool down = false;
  // Its GPUs and the site's own resources, as in Node, and how much of each running jobs have.
  Consumables consumables;
  Consumables consumables_in_use;
  std::map<std::string, std::string> traits;
  // As in Node.
  std::optional<double> load_average;
  Overload overload;
};

struct QueueStatus {
  std::string name;
  JobCaps caps;
  std::optional<std::int64_t> most_running;
  // Whether it takes new jobs, and whether it starts any.
  bool is_enabled = true;
  bool is_started = true;
};

struct ReservationStatus {
  ReservationRules rules;
  // True for a standing reservation (SRCFG), and false for one that setres has made.
  bool standing = false;
  // The reservation's current period, or else its next.
  TimeSpan window;
  std::vector<ExecHost> hosts;
};

// What every resource manager can do for berth's commands. A call that is refused throws. The exception is a
// PbsError if Torque has a number for the fault.
class Engine {
 public:
  virtual ~Engine() = default;

  // Returns the job's id.
  virtual std::string submit(const JobSpec& spec) = 0;
  virtual std::vector<Job> jobs(const JobQuery& query) = 0;
  // Visits the jobs that jobs() would return. On the embedded queue, they are never all in memory at once.
  virtual void for_each_job(const JobQuery& query, const JobVisitor& visit) {
    for (Job& job : jobs(query)) visit(std::move(job));
  }
  // Counts the jobs of a full listing. On the embedded queue, the cost does not grow with their number.
  virtual std::vector<JobCount> job_counts(const CountBy& detail) = 0;
  // Allows all later listings and counts to use one answer of the resource manager, where each is costly. It
  // is for a caller that makes several at one moment, and then discards the engine.
  virtual void reuse_listing() {}
  // Blocks until the job has ended.
  virtual Job wait_for(const std::string& id) = 0;
  virtual Explanation explain(const std::string& id) = 0;

  virtual std::vector<NodeStatus> nodes() = 0;
  virtual std::vector<QueueStatus> queues() = 0;
  // Lists the standing and administrative reservations. Slurm's are not berth's, so that engine refuses.
  virtual std::vector<ReservationStatus> reservations() = 0;

  // The site's files, as the engine uses them.
  virtual SiteSources sources() = 0;
  virtual PlacementPolicy policy() = 0;
  // Lists the waiting jobs that could run now, but could never run under this match policy.
  virtual std::vector<ImpossibleJob> impossible_under(const MatchPolicy& policy) = 0;
  virtual void set_match_policy(const MatchPolicy& policy) = 0;
};

// An engine that also serves qdel, qalter, qhold, qrls, qsig, qrerun and pbsnodes: the embedded queue, or
// Slurm. On Torque and OpenPBS, those commands hand over to the manager's own before they open an engine.
class JobControlEngine : public virtual Engine {
 public:
  // A running job gets SIGTERM, and SIGKILL after `grace`.
  virtual void cancel(const Selection& jobs, const Seconds& grace) = 0;
  virtual void alter(const Selection& jobs, const JobAttributes& changes) = 0;
  // `holds` has some of the letters u, o and s.
  virtual void hold(const Selection& jobs, const std::string& holds) = 0;
  virtual void release(const Selection& jobs, const std::string& holds) = 0;
  virtual void signal(const std::string& id, const int& number) = 0;
  // Ends a running job, and puts it back in the queue.
  virtual void rerun(const std::string& id) = 0;
  virtual void mark_nodes(const std::map<std::string, NodeMark>& marks) = 0;
};

// An engine whose jobs berth's own scheduler places, and which therefore serves Maui's commands for an
// administrator: the embedded queue, or Torque.
class SchedulingEngine : public virtual Engine {
 public:
  virtual PriorityReport priorities() = 0;
  virtual FairShareReport fair_share() = 0;
  virtual std::vector<BackfillWindow> backfill_windows(const BackfillQuery& query) = 0;

  // Starts the job now. If `hosts` is not empty, the job uses no other nodes.
  virtual void run(const std::string& id, const std::vector<std::string>& hosts) = 0;
  // For a whole array, this applies to each member that waits.
  virtual void set_system_priority(const std::string& id, const SystemPriority& priority) = 0;
  // Returns the new reservation, whose name has a number added.
  virtual ReservationStatus reserve(const ReservationRules& rules) = 0;
  virtual void unreserve(const std::string& name) = 0;
};

// The embedded queue, which alone also serves qrun, qorder, qmgr, and qstart and its like.
class EmbeddedEngine : public JobControlEngine, public SchedulingEngine {
 public:
  // Exchanges the places of two waiting jobs.
  virtual void swap_order(const std::string& first, const std::string& second) = 0;
  virtual ServerAttributes attributes() = 0;
  // Makes all of the changes, or none.
  virtual void change_attributes(const std::vector<AttributeChange>& changes) = 0;
};

// Torque's default kill_delay.
inline constexpr Seconds usual_grace{2};

// What opening the embedded queue does if its server is not running.
enum class IfDown { fail, start };

}  // namespace berth
