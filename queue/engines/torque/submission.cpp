#include "queue/engines/torque/submission.hpp"

#include "base/process.hpp"
#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/cluster_engine.hpp"

namespace berth::torque {

std::string submit_job(const SiteFile& site, const JobSpec& spec) {
  if (spec.lsf) throw unsupported_on(site.manager, "bsub", "Use qsub.");
  Job job = new_job(0, false, spec, seconds_now());
  apply(spec.attributes, job);
  const TorqueRequest asked = for_torque(parse_resource_list(job.resources));
  std::vector<std::string> command = {site.command("qsub"), "-N", job.name, "-d", spec.directory};
  for (const std::string& resource : asked.resources) command.insert(command.end(), {"-l", resource});
  if (!asked.extensions.empty()) command.insert(command.end(), {"-W", "x=" + asked.extensions});
  if (spec.attributes.queue) command.insert(command.end(), {"-q", job.queue});
  if (!spec.array.empty()) command.insert(command.end(), {"-t", spec.array});
  const CommandResult said = run_to_end({command}, spec.script);
  if (said.exit.failed()) throw Error(trim(said.errors));
  return std::string(trim(said.output));
}

}  // namespace berth::torque
