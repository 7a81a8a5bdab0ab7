#include "nodeagent/cgroup.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iterator>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"
#include "nodeagent/affinity.hpp"

namespace berth {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view cgroup_root = "/sys/fs/cgroup";
// The id of the process that made the cgroup follows this.
constexpr std::string_view job_cgroup_prefix = "berth-job.";

// The list is empty if there is no such file.
std::vector<std::string> words_in_file(const fs::path& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<std::string>(stream), {}};
}

bool write_control(const fs::path& file, std::string_view value) {
  const Fd control(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return control && ::write(control.get(), value.data(), value.size()) == std::ssize(value);
}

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

// The kernel lets a cgroup give a controller to its children only if it has no process itself. So in a cgroup
// that systemd has delegated to this user, the processes must first move to a child.
void prepare_if_delegated(const fs::path& cgroup) {
  if (cgroup == cgroup_root || !may_manage(cgroup) || may_manage(cgroup.parent_path()) ||
      std::ranges::count(words_in_file(cgroup / "cgroup.controllers"), "memory") == 0)
    return;
  std::error_code ignored;
  fs::create_directory(cgroup / "berth-queue", ignored);
  for (const std::string& pid : words_in_file(cgroup / "cgroup.procs"))
    write_control(cgroup / "berth-queue/cgroup.procs", pid);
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
  write_control(path_ / "memory.oom.group", "1");
  // With swap, the job would thrash at its limit and slow the whole machine down.
  write_control(path_ / "memory.swap.max", "0");
  write_control(path_ / "memory.max", std::to_string(limit.count));
  return child;
}

// "oom_kill" alone would also count a kill for the whole machine's lack of memory.
bool MemoryCgroup::was_killed_at_limit() const {
  const auto events = words_in_file(path_ / "memory.events");
  const auto has_happened = [&](std::string_view event) {
    const auto name = std::ranges::find(events, event);
    return events.end() - name > 1 && *std::next(name) != "0";
  };
  return has_happened("oom") && has_happened("oom_kill");
}

}  // namespace berth
