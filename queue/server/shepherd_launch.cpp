#include "queue/server/shepherd_launch.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/message.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/users.hpp"
#include "managers/grant_file.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/job_environment.hpp"
#include "queue/server/spool.hpp"

namespace berth::embedded {
namespace {

// The devices of this machine's GPUs that are not in the grant.
std::vector<dev_t> devices_of_other_gpus(const Grant& grant) {
  std::vector<dev_t> devices;
  const std::vector<Gpu> own = grant.gpus.value_or(std::vector<Gpu>{});
  // A GPU that is only declared in a nodes file cannot be matched with a device.
  const auto is_declared = [](const Gpu& gpu) { return gpu.uuid.empty() && !gpu.is_amd; };
  if (std::ranges::any_of(own, is_declared)) return devices;
  for (const Gpu& gpu : probe_gpus()) {
    struct stat status {};
    if (std::ranges::count(own, gpu) == 0 && ::stat(gpu.device.c_str(), &status) == 0)
      devices.push_back(status.st_rdev);
  }
  return devices;
}

// ROCm numbers only the GPUs that it can open.
void renumber_amd_gpus(Grant& grant) {
  if (!grant.gpus) return;
  for (int number = 0; Gpu & gpu : *grant.gpus) {
    if (gpu.is_amd) gpu.number = number++;
  }
}

// The job's user can reach these files by name, but can change nothing in the spool.
void open_spool_to_owner(const Home& home, const Job& job, const std::vector<Grant>& grants) {
  const std::filesystem::path copies = grant_directory(home, job.key);
  make_private_directory(copies);
  for (const std::filesystem::path& directory : {home.spools(), home.spool(job.key), copies})
    std::filesystem::permissions(directory, std::filesystem::perms{0711});
  for (std::size_t host = 0; host < grants.size(); ++host)
    write_file(copies / lower_case(job.hosts[host].name), grant_copy(grants[host]), 0644);
  share_with_user(script_file(home, job.key), account_named(job.owner).user);
}

}  // namespace

void WaitingShepherd::begin() const { write_all(start_socket.get(), "!", "the job's shepherd"); }

WaitingShepherd start_shepherd(const Home& home, const Job& job, JobSpec spec, std::vector<Grant> grants,
                               const Fd& pinned_cores, const std::optional<StarterLink>& starter) {
  Grant& first = grants.front();
  CgroupLimits limits;
  if (starter && starter->has_cgroups()) {
    limits = {first.cpus, parse_resource_list(job.resources).total_memory(), devices_of_other_gpus(first)};
    renumber_amd_gpus(first);
  }

  make_private_directory(home.spool(job.key));
  // The shepherd inherits this lock. If a server died in the middle of starting this job, the lock makes the
  // new start wait until that server's shepherd has exited.
  const Fd spool = lock(open_file(home.spool(job.key), O_RDONLY | O_DIRECTORY), home.spool(job.key));
  const Fd control = reset_spool(home, job.key);
  // The server writes these files, because a full disk then leaves the job waiting. In the shepherd, it would
  // make the job fail.
  write_file(script_file(home, job.key), spec.script, 0700);
  write_file(home.node_file(job.key), node_file_text(job), 0644);
  if (const std::string gpus = gpu_file_text(job); !gpus.empty())
    write_file(gpu_file_beside(home.node_file(job.key)), gpus, 0644);
  if (starter) open_spool_to_owner(home, job, grants);

  const EnvironmentChange change = grant_environment(first, spec.environment);
  change.apply_to(spec.environment);
  Json data = {{"job", job}, {"spec", spec}, {"notice", change.notice}, {"cpus", first.cpus}};
  for (const Grant& grant : grants) data["tempdirs"].push_back(grant.tempdir.native());
  const Fd job_data = memory_file(encode(data));

  auto [start_socket, shepherd_end] = socket_pair();
  const Fd in_use = home.mark_in_use();
  std::vector descriptors = {shepherd_end.get(), 1,           2, spool.get(), control.get(),
                             job_data.get(),     in_use.get()};
  // spawn() moves them in order, so this one must not have a number that an earlier one is about to get.
  const Fd pins(pinned_cores ? ::fcntl(pinned_cores.get(), F_DUPFD_CLOEXEC, descriptors.size()) : -1);
  if (pins) descriptors.push_back(pins.get());
  const pid_t pid = starter ? starter->start({job.key, job.owner, job.group, std::move(limits)}, descriptors)
                            : spawn({.arguments = {berth_program(), "queue", "shepherd", short_id(job.key)},
                                     .descriptors = descriptors,
                                     .blocked_signals = {SIGTERM},
                                     .new_session = true});
  return {identify(pid), std::move(start_socket)};
}

std::vector<std::string> tempdirs_in_spool(const Home& home, const Job& job) {
  std::vector<std::string> tempdirs;
  for (const ExecHost& host : job.hosts) {
    // A power cut may have left the copy incomplete.
    reporting_faults("job " + job.id, [&] {
      if (const auto grant = read_grant(grant_directory(home, job.key) / lower_case(host.name)))
        tempdirs.push_back(grant->tempdir);
    });
  }
  return tempdirs;
}

}  // namespace berth::embedded
