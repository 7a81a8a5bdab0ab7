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
// As qsub -j takes it.
std::string_view to_string(Join join);

// What qsub sets and qalter changes. Those that are absent keep their value.
struct JobAttributes {
  std::optional<std::string> name;
  // Each as for `-l`, the later over the earlier.
  std::vector<std::string> resource_lists;
  std::optional<std::string> queue;
  std::optional<std::string> account;
  std::optional<std::string> group;
  // Patterns for expand_variables, which expand to absolute paths. One that ends in "/" is a directory, in
  // which the file gets Torque's name.
  std::optional<std::string> output_path;
  std::optional<std::string> error_path;
  std::optional<Join> join;
  // Of the letters u, o and s.
  std::optional<std::string> holds;
  std::optional<std::string> depend;
  std::optional<Time> not_before;
  std::optional<int> boost;
  std::optional<bool> rerunnable;
  // Of the letters a, b, e and f.
  std::optional<std::string> mail_points;
  std::optional<std::string> mail_users;
  std::optional<std::int64_t> slot_limit;
};

// What a user submits.
struct JobSpec {
  JobAttributes attributes;
  // As for `-t`. Empty for a single job.
  std::string array;
  std::string script;
  std::vector<std::string> arguments;
  // Runs the script. If empty, the script's own #! line does.
  std::string shell;
  std::string directory;
  Environment environment;
  mode_t umask = 077;

  // From bsub: the job also gets LSF's variables, and adds to its output files.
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
inline constexpr int over_walltime = -11;
inline constexpr int signal_base = 256;
}  // namespace exit_status

struct HostShare {
  std::string name;
  Slots slots;
  Contexts contexts;
  // The slots' numbers on the node.
  std::vector<int> cores;
};

// A single job, an array as a whole, or one of its members.
struct Job {
  JobKey key = 0;
  std::string id;
  // A member's is the array's; see display_name.
  std::string name;
  std::string owner;
  std::string group;
  std::string account;
  std::string queue = default_queue;
  std::string resources = "nodes=1";
  std::string output_path;
  std::string error_path;
  // For a path that holds variables, the pattern. It is expanded again when the job starts and has them all.
  std::string output_pattern;
  std::string error_pattern;
  Join join = Join::none;
  std::string directory;
  bool interactive = false;
  bool rerunnable = true;
  std::string mail_points;
  std::string mail_users;

  std::string holds;
  std::optional<Time> not_before;
  int boost = 0;
  // A member has none of its own: the array's count for it.
  std::vector<Dependency> dependencies;
  std::int64_t announced_dependencies = 0;
  // Only an array as a whole has these two.
  std::string array_request;
  std::optional<Progress> members;
  // 0 is no limit.
  std::int64_t slot_limit = 0;

  JobState state = JobState::queued;
  // Why it waits, why it is where it is, or how it ended.
  std::string comment;
  std::vector<HostShare> hosts;
  std::string mpi_type;
  pid_t session = 0;
  bool suspended = false;
  Time submitted;
  // When it was last freed of its holds.
  std::optional<Time> released;
  std::optional<Time> started;
  std::optional<Time> ended;
  Seconds cpu_time{};
  // Absent for a job that was deleted before it started.
  std::optional<int> exit_status;

  // In a listing with reasons, for a job that waits: the kind of rule that binds it, and its priority.
  std::string binding_rule;
  std::optional<double> priority;

  // Its queue time counts from here.
  Time eligible() const;
};

// A job as it enters the queue, before its attributes.
Job new_job(JobKey key, bool whole_array, const JobSpec& spec, Time now);
// All but `depend`, which needs the other jobs. `environment` is the job's, for its output paths.
void apply(const JobAttributes& attributes, Job& job, const Environment& environment = {});
// Works out the job's output paths again from their patterns.
void expand_stream_paths(Job& job, const Environment& environment);

// What the name of an output file is made of. The index is empty except in an array.
struct StreamNames {
  std::string id;
  std::string job;
  std::string number;
  std::string index;
};
StreamNames stream_names(const Job& job);
// The variables that an output path may hold. The lookup refers to its arguments, and does not copy them.
VariableLookup stream_variables(const StreamNames& names, const Environment& environment);
// For JobAttributes::output_path or error_path. `stream` is 'o' or 'e'.
std::string stream_path(std::string_view pattern, char stream, const StreamNames& names,
                        const Environment& environment);

// With "-INDEX" behind it for a member of an array.
std::string display_name(const Job& job);
Progress progress_of(const Job& job);

}  // namespace berth
