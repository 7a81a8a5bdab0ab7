#include "nodeagent/job_container.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "nodeagent/process_memory.hpp"

namespace berth {
namespace {

Bytes proportional_memory(const std::vector<pid_t>& processes) {
  Bytes total;
  for (const pid_t pid : processes) total += proportional_memory_of(pid);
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
    const MemorySizes sizes = memory_sizes_of(pid);
    resident += sizes.most_resident;
    largest_resident = std::max(largest_resident, sizes.least_resident);
    virtual_memory += sizes.address_space;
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
