// `berth setup local`, which makes the queue that all of a machine's users share.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <grp.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/setup/checks.hpp"
#include "cli/setup/installation.hpp"
#include "nodeagent/cgroup_files.hpp"
#include "nodeagent/grant.hpp"
#include "nodeagent/probe.hpp"
#include "queue/engines/embedded/client.hpp"

namespace berth::cli {
namespace {

constexpr std::array local_units = {"berth-queue.service", "berth-jobs.service"};
constexpr const char* pam_service_file = "/etc/pam.d/berth";
// berth-queue.service names it too.
constexpr const char* jobs_cgroup = "/sys/fs/cgroup/system.slice/berth-jobs.service";

bool runs_systemd() { return std::filesystem::exists("/run/systemd/system"); }

void plan_command(Changes& changes, const std::vector<std::string>& command) {
  changes.run(fmt::to_string(fmt::join(command, " ")), [command] {
    if (const CommandResult result = run_to_end({command}); result.exit.failed())
      throw Error(fmt::format("{} {}: {}", command.front(), describe(result.exit), trim(result.errors)));
  });
}

std::string machine_summary(const SiteFile& site) {
  const Node node = embedded::site_of({}).cluster.front();
  return fmt::format("{}, {} MiB of memory, {} and {}", counted(node.cores.count, "core"),
                     node.memory.value_or(Bytes{}).count >> 20,
                     counted(node.consumables[resource::gpus], "GPU"),
                     counted(context_supply(probe_units(site.sysfs), {}).installed.count, "adapter context"));
}

void plan_queue_user(Changes& changes) {
  if (::getpwnam(embedded::queue_user) != nullptr) return;
  std::vector<std::string> command = {"/usr/sbin/useradd", "--system",     "--user-group", "--no-create-home",
                                      "--home-dir",        "/nonexistent", "--shell",      "/bin/false"};
  // The server counts only the GPUs that it may open.
  std::vector<std::string> groups = {"render", "video"};
  std::erase_if(groups, [](const std::string& name) { return ::getgrnam(name.c_str()) == nullptr; });
  if (!groups.empty()) command.insert(command.end(), {"--groups", fmt::to_string(fmt::join(groups, ","))});
  command.emplace_back(embedded::queue_user);
  plan_command(changes, command);
}

void await_queue(const SiteFile& site) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!embedded::server_answers(embedded::home_of(site))) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Error("the queue has not come up.", "`journalctl -u berth-queue` says why.");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

// A shepherd holds the lock on its job's spool, so this needs no server.
std::vector<std::string> jobs_with_shepherds(const embedded::Home& home) {
  std::vector<std::string> jobs;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(home.spools(), absent)) {
    const Fd spool(::open(entry.path().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (spool && ::flock(spool.get(), LOCK_EX | LOCK_NB) != 0)
      jobs.push_back(printable(entry.path().filename().native()));
  }
  std::ranges::sort(jobs);
  return jobs;
}

}  // namespace

void plan_local_setup(Changes& changes, const SiteFile& site, const ContextCounts& /*counts*/) {
  if (const auto part = part_that_others_can_change(berth_program()))
    throw Error(fmt::format("the shared queue runs berth as root, and others can change {}.", part->native()),
                "Install berth where only root can write, and run this from there.");
  if (const auto part = part_that_others_can_change(site.state))
    throw Error(
        fmt::format("the queue's state would not be safe, since others can change {}.", part->native()),
        "Give --state a directory that only root can write.");
  if (!site.policy.empty())
    throw Error("--policy is not supported for the shared queue.", "Set JOBNODEMATCHPOLICY in its maui.cfg.");
  if (!std::filesystem::exists(site.config)) {
    changes.write(site.config,
                  fmt::format("# This machine has {}.\n# The queue finds them again at each start.\n{}",
                              machine_summary(site), shared_file("local-maui.cfg")),
                  0644);
  }
  plan_queue_user(changes);
  // An administrator may add modules to this file.
  if (!std::filesystem::exists(pam_service_file))
    changes.write(pam_service_file,
                  "# The limits of the jobs of berth's queue.\nsession required pam_limits.so\n", 0644);
  for (const char* const unit : local_units) plan_unit(changes, unit);
  if (changes.empty() || !runs_systemd()) return;
  plan_command(changes, {"systemctl", "daemon-reload"});
  plan_command(changes, {"systemctl", "enable", local_units.front()});
  plan_command(changes, {"systemctl", "restart", local_units.front()});
  changes.run("wait until the queue answers", [site] { await_queue(site); });
}

// The queue's directory holds the history and the waiting jobs, so it stays. So do its owner and maui.cfg.
void plan_local_undo(Changes& changes, const SiteFile& site) {
  if (const auto running = jobs_with_shepherds(embedded::home_of(site)); !running.empty())
    throw Error(
        fmt::format("an undo would end the jobs that are running: {}.", listed(running)),
        "Wait for them, or delete them with qdel. Meanwhile, `qstop batch` keeps others from starting.");
  if (runs_systemd() && std::filesystem::exists(unit_file(local_units.front())))
    plan_command(changes, {"systemctl", "disable", "--now", local_units[0], local_units[1]});
  for (const char* const unit : local_units) changes.remove(unit_file(unit));
  changes.remove(pam_service_file);
  changes.remove(system_site_file);
  if (runs_systemd() && !changes.empty()) plan_command(changes, {"systemctl", "daemon-reload"});
}

void check_local(const SiteFile& site, const std::vector<Unit>& /*units*/, std::vector<Check>& checks) {
  embedded::Client(embedded::home_of(site), IfDown::fail).policy();
  checks.push_back({"queue", "the shared queue answers."});
  const auto controllers = words_in_file(std::filesystem::path(jobs_cgroup) / "cgroup.subtree_control");
  const bool holds_jobs =
      std::ranges::count(controllers, "cpuset") > 0 && std::ranges::count(controllers, "memory") > 0;
  checks.push_back(
      holds_jobs
          ? Check{"cgroups", "the kernel holds each job to its cores, memory and GPUs."}
          : Check{"cgroups", "jobs have no cgroups with cpuset and memory, so they can leave their cores.",
                  "Use systemd 244 or later, and boot with systemd.unified_cgroup_hierarchy=1."});
}

}  // namespace berth::cli
