#include "nodeagent/cgroup.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "nodeagent/affinity.hpp"
#include "nodeagent/cgroup_files.hpp"

namespace berth {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view cgroup_root = "/sys/fs/cgroup";
// The id of the process that made the cgroup follows this.
constexpr std::string_view job_cgroup_prefix = "berth-job.";

bool may_manage(const fs::path& cgroup) { return ::access((cgroup / "cgroup.procs").c_str(), W_OK) == 0; }

bool gives_memory_to_children(const fs::path& cgroup) {
  return std::ranges::count(words_in_file(cgroup / "cgroup.subtree_control"), "memory") > 0;
}

std::optional<fs::path> own_cgroup() {
  std::ifstream list("/proc/self/cgroup");
  for (std::string line; std::getline(list, line);) {
    // A path with ".." is outside this process's cgroup namespace.
    if (line.starts_with("0::/") && !line.starts_with("0::/.."))
      return std::string(cgroup_root) + (line == "0::/" ? "" : line.substr(3));
  }
  return std::nullopt;
}

// Lets a cgroup that systemd has delegated to this user limit the memory of its children.
void prepare_if_delegated(const fs::path& cgroup) {
  if (cgroup == cgroup_root || !may_manage(cgroup) || may_manage(cgroup.parent_path()) ||
      std::ranges::count(words_in_file(cgroup / "cgroup.controllers"), "memory") == 0)
    return;
  move_processes_to_child(cgroup, "berth-queue");
  write_control(cgroup / "cgroup.subtree_control", "+memory");
}

// The nearest of the cgroup and its ancestors in which a child could limit memory. The search does not pass a
// cgroup that has a limit of its own, since the job would escape that limit.
std::optional<fs::path> parent_for_jobs(fs::path cgroup) {
  for (; !may_manage(cgroup) || !gives_memory_to_children(cgroup); cgroup = cgroup.parent_path()) {
    const auto limit = words_in_file(cgroup / "memory.max");
    if (cgroup == cgroup_root || (!limit.empty() && limit.front() != "max")) return std::nullopt;
  }
  return cgroup;
}

// A process that was killed could not remove its cgroup. The kernel refuses to remove one that is in use.
void remove_abandoned_cgroups(const fs::path& parent) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(job_cgroup_prefix)) continue;
    const auto maker = parse_integer(name.substr(job_cgroup_prefix.size()));
    if (maker && (maker == ::getpid() || ::kill(static_cast<pid_t>(*maker), 0) != 0))
      ::rmdir(entry.path().c_str());
  }
}

// A move to another cpuset resets a process's affinity, which would undo the pinning of the job.
bool move_self_to(const fs::path& cgroup) {
  const std::set<int> cpus = current_cpus();
  if (!write_control(cgroup / "cgroup.procs", "0")) return false;
  bind_to(cpus);
  return true;
}

}  // namespace

std::unique_ptr<MemoryCgroup> MemoryCgroup::make() {
  if (const auto before = own_cgroup()) prepare_if_delegated(*before);
  const auto home = own_cgroup();
  const auto parent = home && may_manage(*home) ? parent_for_jobs(*home) : std::nullopt;
  if (!parent) return nullptr;
  remove_abandoned_cgroups(*parent);
  const fs::path path = *parent / fmt::format("{}{}", job_cgroup_prefix, ::getpid());
  std::error_code ignored;
  return fs::create_directory(path, ignored) ? std::make_unique<MemoryCgroup>(path, *home) : nullptr;
}

MemoryCgroup::MemoryCgroup(fs::path path, fs::path home) : path_(std::move(path)), home_(std::move(home)) {}

MemoryCgroup::~MemoryCgroup() { ::rmdir(path_.c_str()); }

// A child starts in its parent's cgroup, so this process enters for a moment. The limit is set after it has
// left, or a tiny limit would kill it too.
pid_t MemoryCgroup::start(const Command& command, Bytes limit) const {
  if (!move_self_to(path_)) return spawn(command);
  pid_t child = 0;
  try {
    child = spawn(command);
  } catch (const Error&) {
    move_self_to(home_);
    throw;
  }
  if (!move_self_to(home_)) return child;
  limit_memory(path_, limit.count);
  return child;
}

bool MemoryCgroup::was_killed_at_limit() const { return was_killed_at_memory_limit(path_); }

}  // namespace berth
