#include "nodeagent/job_container.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <vector>

#include "base/process_tree.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

// Reads the lines like "VmSize:  1024 kB" from one of a process's files. The result is empty if the process
// has ended, or if this user may not look.
std::map<std::string, Bytes> sizes_of(pid_t pid, std::string_view file) {
  std::map<std::string, Bytes> sizes;
  std::ifstream stream(fmt::format("/proc/{}/{}", pid, file));
  for (std::string line; std::getline(stream, line);) {
    if (const auto fields = words(line); fields.size() == 3 && fields.back() == "kB")
      sizes[std::string(fields.front())] = {parse_integer(fields[1]).value_or(0) << 10};
  }
  return sizes;
}

Bytes resident_memory(std::map<std::string, Bytes>& status) {
  return status["RssAnon:"] + status["RssShmem:"];
}

// The proportional set size divides each page among the processes that map it. It is hidden for a process
// that is not dumpable, whose resident size then has to do.
Bytes proportional_memory(const std::vector<pid_t>& processes) {
  Bytes total;
  for (const pid_t pid : processes) {
    auto sizes = sizes_of(pid, "smaps_rollup");
    if (sizes.contains("Pss_Anon:")) {
      total += sizes["Pss_Anon:"] + sizes["Pss_Shmem:"];
    } else {
      sizes = sizes_of(pid, "status");
      total += resident_memory(sizes);
    }
  }
  return total;
}

std::chrono::milliseconds cpu_time_of_reaped_children() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return Seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::milliseconds((usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000);
}

}  // namespace

pid_t JobContainer::start(Command command) {
  if (assigned_) command.cgroup = assigned_->entrance();
  if (memory_limit_ && !assigned_) cgroup_ = MemoryCgroup::make();
  return cgroup_ ? cgroup_->start(command, memory_limit_.value()) : spawn(command);
}

void JobContainer::signal(int number) const {
  if (assigned_ && number == SIGKILL) assigned_->kill_all();
  signal_descendants(number);
  if (assigned_ && (number == SIGSTOP || number == SIGCONT)) assigned_->set_frozen(number == SIGSTOP);
}

bool JobContainer::was_killed_at_limit() const {
  return assigned_ ? assigned_->was_killed_at_limit() : cgroup_ && cgroup_->was_killed_at_limit();
}

const ResourceUse& JobContainer::measure() {
  // A parent comes before its children here. So a child that is reaped meanwhile is missed, and never counted
  // both by itself and in its parent's total.
  std::vector<pid_t> processes = descendants();
  auto cpu_time = cpu_time_of_reaped_children();
  Bytes resident;
  Bytes largest_resident;
  Bytes virtual_memory;
  for (const pid_t pid : processes) {
    cpu_time += cpu_time_of(pid);
    auto status = sizes_of(pid, "status");
    resident += resident_memory(status);
    largest_resident = std::max(largest_resident, resident_memory(status));
    virtual_memory += status["VmSize:"];
  }
  use_.cpu_time = std::max(use_.cpu_time, std::chrono::floor<Seconds>(cpu_time));
  use_.virtual_memory = std::max(use_.virtual_memory, virtual_memory);

  // The job has at least the pages of its largest process. The proportional size can miss some of them.
  use_.memory = std::max(use_.memory, largest_resident);

  // For the proportional size the kernel walks every page table. It is never above the resident size, so it
  // is needed only if that could be a new peak.
  if (resident <= use_.memory) return use_;
  // Between vfork and exec, a child reports all of its parent's pages as its own too.
  std::erase_if(processes, shares_memory_with_parent);
  Bytes memory = proportional_memory(processes);
  // The processes are read one after another, so pages that pass from one to the next can count twice. A job
  // must not be ended for that.
  if (memory_limit_ && memory > *memory_limit_) memory = std::min(memory, proportional_memory(processes));
  use_.memory = std::max(use_.memory, memory);
  return use_;
}

const ResourceUse& JobContainer::finish() {
  if (was_killed_at_limit()) use_.memory = std::max(use_.memory, memory_limit_.value());
  cgroup_.reset();
  use_.cpu_time = std::max(use_.cpu_time, std::chrono::floor<Seconds>(cpu_time_of_reaped_children()));
  return use_;
}

}  // namespace berth
