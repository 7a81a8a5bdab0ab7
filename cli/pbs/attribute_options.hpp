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

// The options that qsub and qalter share, and then `others`.
std::vector<Option> attribute_options(std::initializer_list<Option> others);

// Some of the letters u, o and s. For "n", none.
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
  // From -W.
  std::optional<mode_t> umask() const { return umask_; }

 private:
  void add_resources(const std::string& list);
  void apply_extended(std::string_view name, const std::string& value);

  // Its output paths are as they were written, until `finish`.
  JobAttributes attributes_;
  ResourceOptions resources_;
  std::string kept_streams_;
  std::optional<mode_t> umask_;
};

// As a job's name: with no control character, and not too long.
std::string usable_name(std::string_view text);

}  // namespace berth::cli
