#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/process_tree.hpp"
#include "maui_policy/config/site.hpp"
#include "queue/dependency.hpp"
#include "queue/job_id.hpp"
#include "queue/path_variables.hpp"

namespace berth {

inline constexpr std::size_t longest_script = mebibytes(16);

enum class Join { none, into_output, into_error };
// The value as qsub -j takes it.
std::string_view to_string(Join join);

// The attributes that qsub sets and qalter changes. One that is absent keeps its value.
struct JobAttributes {
  std::optional<std::string> name;
  // The value of each `-l`. A later list overrides an earlier one.
  std::vector<std::string> resource_lists;
  std::optional<std::string> queue;
  std::optional<std::string> account;
  std::optional<std::string> project;
  std::optional<std::string> group;
  // Patterns for expand_variables, which expand to absolute paths. One that ends in "/" is a directory, in
  // which the file gets Torque's name.
  std::optional<std::string> output_path;
  std::optional<std::string> error_path;
  std::optional<Join> join;
  // Some of the letters u, o and s, for a user, an operator and a system hold.
  std::optional<std::string> holds;
  std::optional<std::string> depend;
  std::optional<Time> not_before;
  std::optional<int> user_priority;
  std::optional<bool> rerunnable;
  // Some of the letters a, b, e and f, as for `-m`.
  std::optional<std::string> mail_points;
  std::optional<std::string> mail_users;
  std::optional<std::int64_t> slot_limit;
};

// What a user submits.
struct JobSpec {
  JobAttributes attributes;
  // The value of `-t`, which is empty for a single job.
  std::string array;
  // The array was asked for with PBS Pro's -J, whose output files end in ".INDEX" and not in "-INDEX".
  bool is_pbs_pro_array = false;
  std::string script;
  std::vector<std::string> arguments;
  // The shell that runs the script. If this is empty, the script's own #! line decides.
  std::string shell;
  std::string directory;
  Environment environment;
  mode_t umask = 077;

  // The job comes from bsub. It also gets LSF's variables, and it appends to its output files.
  bool lsf = false;
  // For an interactive job: its terminal, and the qsub that holds the other end.
  std::string terminal;
  ProcessIdentity submitter;
};

// The letters are Torque's. Only queued, running and complete are stored: the others are worked out for a
// listing.
enum class JobState : char {
  queued = 'Q',
  held = 'H',
  waiting = 'W',
  running = 'R',
  suspended = 'S',
  complete = 'C'
};

// Torque's exit_status for a job that did not exit by itself.
namespace exit_status {
inline constexpr int not_started = -1;
inline constexpr int lost = -4;
inline constexpr int over_memory = -10;
inline constexpr int over_walltime = -11;
inline constexpr int over_cpu_time = -12;
inline constexpr int signal_base = 256;
}  // namespace exit_status

// One host of a running job, as in Torque's exec_host. It is a HostAllocation with a name in place of an
// index.
struct ExecHost {
  std::string name;
  Slots slots;
  Contexts contexts;
  // The numbers of the job's slots on the node.
  std::vector<int> cores;
  Consumables consumables;
  std::vector<int> gpus;
};

// The hosts that the scheduler keeps for a waiting job.
struct JobReservation {
  // This is absent if the job must wait for the end of a job that has no walltime.
  std::optional<Time> start;
  // Their cores and GPUs are not chosen yet.
  std::vector<ExecHost> hosts;
};

// Among jobs of equal priority, the earlier time goes first, and then the lower rank.
struct QueueOrder {
  Time eligible;
  JobKey rank = 0;
};

// A single job, an array as a whole, or one of its members.
struct Job {
  JobKey key = 0;
  std::string id;
  // A member of an array has the array's name here; see display_name.
  std::string name;
  std::string owner;
  std::string group;
  std::string account;
  // PBS Pro's -P. It stands for the account if there is none.
  std::string project;
  std::string queue = default_queue;
  std::string resources = "nodes=1";
  std::string output_path;
  std::string error_path;
  // If a path holds variables, this keeps its pattern. The pattern is expanded again when the job starts,
  // because only then are all variables known.
  std::string output_pattern;
  std::string error_pattern;
  Join join = Join::none;
  std::string directory;
  bool interactive = false;
  bool rerunnable = true;
  // qrerun or preemption has ended an earlier run, whose output must be kept.
  bool has_run_before = false;
  bool is_pbs_pro_array = false;
  std::string mail_points;
  std::string mail_users;

  std::string holds;
  std::optional<Time> not_before;
  int user_priority = 0;
  SystemPriority system_priority;
  // A member of an array has no dependencies of its own. Those of the array apply to it.
  std::vector<Dependency> dependencies;
  // The N of depend=on:N, less the jobs that have since named this one in a `before`.
  std::int64_t announced_dependencies = 0;
  // Only the record of a whole array has these two.
  std::string array_request;
  std::optional<Progress> members;
  // How many members of the array may run at once. 0 is no limit.
  std::int64_t slot_limit = 0;

  JobState state = JobState::queued;
  // Says why the job waits, why it has its hosts, or how it ended.
  std::string comment;
  std::vector<ExecHost> hosts;
  std::string mpi_type;
  pid_t session = 0;
  bool suspended = false;
  // On the shared queue, the job's owner cannot undo such a suspension.
  bool suspended_by_manager = false;
  // This is set while the job is suspended to make room for another. `time_suspended` adds up the earlier
  // such times, which count neither towards its walltime nor as usage.
  std::optional<Time> preempted_at;
  Seconds time_suspended{};
  Time submitted;
  // When the job's last hold was released, or it was requeued.
  std::optional<Time> released;
  // The place that qorder has given the job, in place of its own.
  std::optional<QueueOrder> order;
  std::optional<Time> started;
  std::optional<Time> ended;
  // Only the embedded queue measures these three. The sizes are peaks, as in ResourceUse.
  Seconds cpu_time{};
  std::optional<Bytes> memory;
  std::optional<Bytes> virtual_memory;
  // Absent for a job that was deleted before it started.
  std::optional<int> exit_status;

  // Each run that ended with the job's return to the queue, as the job then was. They count as usage too.
  std::vector<Job> requeued_runs;

  // These three are set only for a waiting job, in a listing with reasons. The rule is as in Reason::rule.
  std::string binding_rule;
  std::optional<double> priority;
  std::optional<JobReservation> reservation;

  // The time from which the job could start, and from which its queue time counts.
  Time eligible() const;
  const std::string& account_or_project() const { return account.empty() ? project : account; }
};

// A job as it enters the queue, before its attributes are applied.
Job new_job(JobKey key, bool whole_array, const JobSpec& spec, Time now);
// Applies every attribute except `depend`, which needs the other jobs. `environment` is the job's own, and is
// used to expand its output paths.
void apply(const JobAttributes& attributes, Job& job, const Environment& environment = {});
// Works out the job's output paths again from their patterns.
void expand_stream_paths(Job& job, const Environment& environment);

// Makes a job that has started wait again. If its run has an end, the run is kept in `requeued_runs`.
void requeue(Job& job);

// What the name of an output file is made of. The index is empty except in an array.
struct StreamNames {
  std::string id;
  std::string job;
  std::string number;
  std::string index;
  bool is_pbs_pro_array = false;
};
StreamNames stream_names(const Job& job);
// The variables that an output path may hold. The lookup refers to its arguments, and does not copy them.
VariableLookup stream_variables(const StreamNames& names, const Environment& environment);
// Expands JobAttributes::output_path or error_path into a file's path. `stream` is 'o' or 'e'.
std::string stream_path(std::string_view pattern, char stream, const StreamNames& names,
                        const Environment& environment);

// The job's name, with "-INDEX" added for a member of an array.
std::string display_name(const Job& job);
Progress progress_of(const Job& job);

}  // namespace berth
