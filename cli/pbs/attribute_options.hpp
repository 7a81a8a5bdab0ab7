#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common/command_line.hpp"
#include "cli/pbs/stream_option.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/job.hpp"

namespace berth::cli {

// The options that qsub and qalter share, followed by `others`.
std::vector<Option> attribute_options(std::initializer_list<Option> others);

// Reads some of the letters u, o and s. The letter n stands for no holds.
std::string parse_holds(std::string_view letters);
// Throws unless the text is empty or names this machine.
void check_server(std::string_view server);

// Gathers those options. A later one overrides an earlier one, except that resources and dependencies add up.
class AttributeOptions {
 public:
  explicit AttributeOptions(JobAttributes defaults = {});

  // `option` is the long name, such as "output" for -o.
  void apply(std::string_view option, const std::string& value);

  // `environment` is the command's own. Throws if the job could not write its output.
  JobAttributes finish(const Environment& environment, const StreamContext& streams) const;
  // The value of -W umask=.
  std::optional<mode_t> umask() const { return umask_; }

  // Whether -W block=true was given.
  bool blocks() const { return blocks_; }
  // Whether -k asks for a stream to be written to its file while the job runs.
  bool keeps_streams() const { return !kept_streams_.empty(); }

 private:
  bool blocks_ = false;
  void add_resources(const std::string& list);
  void apply_extended(std::string_view name, const std::string& value);

  // The output paths in here stay as the user wrote them until finish().
  JobAttributes attributes_;
  ResourceOptions resources_;
  std::string kept_streams_;
  std::optional<mode_t> umask_;
};

// Makes a text fit to be a job's name, by replacing control characters and cutting it short.
std::string usable_name(std::string_view text);

}  // namespace berth::cli
