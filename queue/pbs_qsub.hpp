#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "queue/job.hpp"

// What submitting a wrapped job (wrapped_script.hpp) has in common on Torque and on OpenPBS.
namespace berth {

// A call of the manager's own qsub.
struct QsubCommand {
  std::vector<std::string> words;

  void add(std::string_view option, const auto& value) {
    words.insert(words.end(), {std::string(option), fmt::format("{}", value)});
  }
  // Adds the options that both managers have. What the user has not asked for is left to their defaults.
  void add_common_attributes(const Job& job, const JobSpec& spec);
  // Has the manager deliver the job's output and errors.
  void add_streams(const Job& job, const JobSpec& spec);
  // For a job whose wrapper opens those two files itself. The manager then delivers only its own messages and
  // those of the prologue, the epilogue and the wrapper. They go to `name` beside the job's errors, or in the
  // home directory if the manager could misread that folder's path.
  void add_message_file(const Job& job, const JobSpec& spec, std::string_view name);
  // Neither manager has a resource for this, so berth's scheduler and hooks read the job's variables.
  void turn_sharing_off();

  // Returns the job's id.
  std::string submit(const std::string& script) const;
};

// Whether the paths of the job's files have nothing that a manager would read as a shell does.
bool has_plain_stream_paths(const JobSpec& spec);

// The wrapper calls these two. The first sets the job's id and queue. It returns the hosts of PBS_NODEFILE in
// order, each with a core for each of its lines there.
Cluster read_pbs_start(Job& job);
void open_stream_files(const Job& job, const JobSpec& spec, const Environment& environment);

}  // namespace berth
