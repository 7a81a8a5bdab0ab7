#include "base/process_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/kcmp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <fstream>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/compat/system_calls.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

struct ProcessStatus {
  pid_t pid;
  pid_t parent;
  pid_t session;
  std::int64_t start_tick;
  std::int64_t cpu_ticks;
  bool has_ended;
};

std::optional<ProcessStatus> status_of(pid_t pid) {
  const std::string path = fmt::format("/proc/{}/stat", pid);
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // If this process is out of descriptors or memory, the other must not be reported as ended.
  if (!file && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) throw_errno("open " + path);
  std::array<char, 2048> buffer;
  const ssize_t length = file ? ::read(file.get(), buffer.data(), buffer.size()) : 0;
  if (length <= 0) return std::nullopt;
  const std::string_view text(buffer.data(), static_cast<std::size_t>(length));
  // Field 2 is the program's name, which may hold spaces and parentheses. Fields are numbered as in proc(5).
  const auto fields = words(text.substr(text.rfind(')') + 1));
  const auto field = [&](std::size_t number) { return parse_integer(fields.at(number - 3)).value_or(0); };
  // The main thread also shows as a zombie if it has ended before the others.
  const bool has_ended = (fields.at(0) == "Z" || fields.at(0) == "X") && field(20) <= 1;
  return ProcessStatus{pid,
                       static_cast<pid_t>(field(4)),
                       static_cast<pid_t>(field(6)),
                       field(22),
                       field(14) + field(15) + field(16) + field(17),
                       has_ended};
}

std::vector<pid_t> all_pids() {
  std::vector<pid_t> pids;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (const auto pid = parse_integer(entry.path().filename().native()))
      pids.push_back(static_cast<pid_t>(*pid));
  }
  return pids;
}

std::vector<ProcessStatus> all_processes() {
  std::vector<ProcessStatus> processes;
  for (const pid_t pid : all_pids()) {
    if (const auto status = status_of(pid)) processes.push_back(*status);
  }
  return processes;
}

bool has_tag(pid_t pid, const std::string& tag) {
  std::ifstream environment(fmt::format("/proc/{}/environ", pid));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry == tag) return true;
  }
  return false;
}

// The inherited mark is the soft value of RLIMIT_LOCKS, which Linux has not enforced since 2.4.25. A user
// without a cgroup of their own has nothing else that every descendant keeps and that /proc shows.
rlim_t mark_of(const ProcessIdentity& process) {
  constexpr int bits_in_a_pid = 22;
  return rlim_t{1} << 62 | static_cast<rlim_t>(process.start_tick) << bits_in_a_pid |
         static_cast<rlim_t>(process.pid);
}

void set_mark(rlim_t mark) {
  rlimit limit{};
  ::getrlimit(RLIMIT_LOCKS, &limit);
  limit.rlim_cur = std::min(mark, limit.rlim_max);
  ::setrlimit(RLIMIT_LOCKS, &limit);
}

bool bears_mark(pid_t pid, rlim_t mark) {
  constexpr std::string_view label = "Max file locks";
  std::ifstream limits(fmt::format("/proc/{}/limits", pid));
  for (std::string line; std::getline(limits, line);) {
    if (line.starts_with(label))
      return trim(std::string_view(line).substr(label.size())).starts_with(fmt::format("{} ", mark));
  }
  return false;
}

std::optional<uid_t> user_of(pid_t pid) {
  // The owner of /proc/PID would not do, since it is root for a process that is not dumpable. The first
  // number after "Uid:" is the real user.
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string word; status >> word; status.ignore(std::numeric_limits<std::streamsize>::max(), '\n')) {
    if (uid_t user = 0; word == "Uid:" && status >> user) return user;
  }
  return std::nullopt;
}

// Appends the descendants of these processes. Each appears once, and after its parent.
std::vector<pid_t> with_descendants(std::vector<pid_t> family, const std::vector<ProcessStatus>& processes) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const ProcessStatus& process : processes) {
    if (std::ranges::count(family, process.pid) == 0) children[process.parent].push_back(process.pid);
  }
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const pid_t child : std::exchange(children[family[next]], {})) family.push_back(child);
  }
  return family;
}

// The kernel lists a child under the thread that started it. The list is empty if the process has ended.
std::vector<pid_t> children_of(pid_t pid) {
  std::vector<pid_t> children;
  std::error_code ended;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", pid), ended), end;
       !ended && thread != end; thread.increment(ended)) {
    std::ifstream list(thread->path() / "children");
    for (pid_t child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

// Appends the children of the family's processes that it lacks, and theirs in turn. Returns whether there
// were any.
bool add_children(std::vector<pid_t>& family) {
  std::set<pid_t> known(family.begin(), family.end());
  const std::size_t before = family.size();
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const pid_t child : children_of(family[next])) {
      if (known.insert(child).second) family.push_back(child);
    }
  }
  return family.size() > before;
}

std::vector<pid_t> tagged_processes(uid_t user, const std::string& tag) {
  std::set<pid_t> spared;
  for (auto status = status_of(::getpid()); status; status = status_of(status->parent))
    spared.insert(status->pid);
  std::vector<pid_t> found = all_pids();
  std::erase_if(found, [&](pid_t pid) { return spared.contains(pid) || !has_tag(pid, tag); });
  if (!found.empty()) found = with_descendants(found, all_processes());
  std::erase_if(found, [&](pid_t pid) { return user_of(pid) != user || !is_alive(identify(pid)); });
  return found;
}

// Returns nothing if the kernel has no pidfds, as before Linux 5.3. The descriptor is empty if the process is
// gone.
std::optional<Fd> open_pidfd(const ProcessIdentity& process) {
  Fd handle(static_cast<int>(::syscall(compat::pidfd_open_call, process.pid, 0)));
  if (!handle && compat::call_is_missing()) return std::nullopt;
  if (!handle && errno != ESRCH && errno != EINVAL && errno != ENOENT) throw_errno("watch a process");
  // The identity is checked after opening, so the handle cannot be for a later process with the same pid.
  return handle && identify(process.pid) == process ? std::move(handle) : Fd();
}

// Without pidfds, berth polls for a process's end. This is the timer for the next poll. The interval grows
// with the process's age, so a short job's end is seen at once, and a long job is polled ten times a second.
Fd timer_for(const ProcessIdentity& process) {
  using namespace std::chrono_literals;
  timespec uptime{};
  ::clock_gettime(CLOCK_BOOTTIME, &uptime);
  const auto age = std::chrono::seconds(uptime.tv_sec) + std::chrono::nanoseconds(uptime.tv_nsec) -
                   std::chrono::milliseconds(process.start_tick * 1000 / ::sysconf(_SC_CLK_TCK));
  const itimerspec once{
      .it_value = {.tv_nsec = std::clamp<std::chrono::nanoseconds>(age / 16, 1ms, 100ms).count()}};
  Fd timer(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  if (!timer || ::timerfd_settime(timer.get(), 0, &once, nullptr) != 0) throw_errno("watch a process");
  return timer;
}

}  // namespace

const std::string& this_boot() {
  static const std::string boot(trim(read_file("/proc/sys/kernel/random/boot_id")));
  return boot;
}

ProcessIdentity identify(pid_t pid) {
  const auto status = status_of(pid);
  return {pid, status ? status->start_tick : 0, this_boot()};
}

std::chrono::milliseconds cpu_time_of(pid_t pid) {
  const auto status = status_of(pid);
  return std::chrono::milliseconds(status ? status->cpu_ticks * 1000 / ::sysconf(_SC_CLK_TCK) : 0);
}

bool shares_memory_with_parent(pid_t pid) {
  const auto status = status_of(pid);
  return status && ::syscall(__NR_kcmp, pid, status->parent, KCMP_VM, 0, 0) == 0;
}

bool is_alive(const ProcessIdentity& process) {
  const auto status = status_of(process.pid);
  return status && !status->has_ended && status->start_tick == process.start_tick &&
         process.boot == this_boot();
}

Fd watch_process(const ProcessIdentity& process) {
  if (!is_alive(process)) return {};
  std::optional<Fd> handle = open_pidfd(process);
  return handle ? std::move(*handle) : timer_for(process);
}

void await_end(const ProcessIdentity& process, std::optional<std::chrono::milliseconds> timeout) {
  const auto start = std::chrono::steady_clock::now();
  while (const Fd watch = watch_process(process)) {
    const auto waited =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    if (timeout && waited >= *timeout) return;
    pollfd ended{.fd = watch.get(), .events = POLLIN};
    ::poll(&ended, 1, timeout ? static_cast<int>((*timeout - waited).count()) : -1);
  }
}

void signal_process(const ProcessIdentity& process, int signal) {
  const std::optional<Fd> handle = open_pidfd(process);
  if (handle && *handle) ::syscall(compat::pidfd_send_signal_call, handle->get(), signal, nullptr, 0);
  // Without a pidfd, the pid would have to be reused between these two calls for the signal to go astray.
  if (!handle && is_alive(process)) ::kill(process.pid, signal);
}

void mark_descendants() { set_mark(mark_of(identify(::getpid()))); }

void drop_inherited_mark() { set_mark(RLIM_INFINITY); }

void end_marked_processes(const ProcessIdentity& leader) {
  if (leader.boot != this_boot()) return;
  // The kernel does not reuse a pid while a session has it as its id. So if another process has the leader's
  // pid now, the leader's session is gone.
  const auto holder = status_of(leader.pid);
  const bool session_remains = !holder || holder->start_tick == leader.start_tick;
  // A process that is stuck in the kernel must not hold up the queue.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  // Processes may fork while they are being killed, so the search repeats until it finds none.
  for (bool found = true; found && std::chrono::steady_clock::now() < deadline; ::poll(nullptr, 0, 1)) {
    found = false;
    for (const ProcessStatus& status : all_processes()) {
      if (status.start_tick < leader.start_tick) continue;
      if (!(session_remains && status.session == leader.pid) && !bears_mark(status.pid, mark_of(leader)))
        continue;
      const ProcessIdentity process{status.pid, status.start_tick, leader.boot};
      found = found || is_alive(process);
      signal_process(process, SIGKILL);
    }
  }
}

void end_tagged_processes(uid_t user, const std::string& tag,
                          const std::function<void(const std::vector<pid_t>&)>& before) {
  // A process that is stuck in the kernel must not hold up the node.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  std::vector<ProcessIdentity> killed;
  while (std::chrono::steady_clock::now() < deadline) {
    const std::vector<pid_t> found = tagged_processes(user, tag);
    if (found.empty() && std::ranges::none_of(killed, is_alive)) return;
    before(found);
    for (const pid_t pid : found) {
      // The user is checked again, in case another process has got this pid since the search.
      if (const ProcessIdentity process = identify(pid); user_of(pid) == user)
        signal_process(killed.emplace_back(process), SIGKILL);
    }
    ::poll(nullptr, 0, 1);
  }
}

void adopt_orphans() {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("become a subreaper");
}

std::vector<pid_t> descendants() {
  // With the kernel's lists of children, the cost does not grow with the machine's other processes. Without
  // CONFIG_PROC_CHILDREN, every process must be read.
  static const bool has_lists =
      ::access(fmt::format("/proc/self/task/{}/children", ::getpid()).c_str(), R_OK) == 0;
  std::vector<pid_t> family = {::getpid()};
  if (has_lists) {
    // A walk can miss a process whose parent or sibling ends meanwhile, so it repeats while it finds more.
    int walks_left = 4;
    while (add_children(family) && --walks_left > 0) {
    }
  } else {
    family = with_descendants(family, all_processes());
  }
  family.erase(family.begin());
  return family;
}

void signal_descendants(int signal) {
  for (const pid_t pid : descendants()) ::kill(pid, signal);
}

void end_descendants() {
  for (pid_t ended = 0; ended >= 0;) {
    ended = ::waitpid(-1, nullptr, WNOHANG);
    if (ended != 0) continue;
    signal_descendants(SIGKILL);
    ::waitpid(-1, nullptr, 0);
  }
}

}  // namespace berth
