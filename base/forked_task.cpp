#include "base/forked_task.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/compat/descriptors.hpp"
#include "base/error.hpp"

namespace berth {
namespace {

// This leaves by _exit(), because the destructors of the parent's objects would act on the parent's files.
[[noreturn]] void run_child(pid_t parent, int socket, const std::function<std::string()>& work) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) std::signal(signal, SIG_DFL);
  ::dup2(socket, STDOUT_FILENO);
  ::close(STDIN_FILENO);
  compat::close_from(STDERR_FILENO + 1);
  try {
    // If memory runs out, the kernel should end this copy and not the original.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    write_all(STDOUT_FILENO, work(), "the parent process");
  } catch (const std::exception& fault) {
    log_line(fault.what());
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

ForkedTask::ForkedTask(EventLoop& loop, const std::function<std::string()>& work,
                       const std::function<void(std::optional<std::string_view>)>& done) {
  auto [ours, theirs] = socket_pair();
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw_errno("start a process");
  if (child == 0) run_child(parent, theirs.get(), work);
  child_ = identify(child);
  const auto received = [this, done](std::optional<std::string_view> message) {
    // Closing the connection first keeps the copy's exit from being reported as well.
    result_.reset();
    done(message);
  };
  result_.emplace(loop, std::move(ours), Framing::messages,
                  Connection::Handlers{received, [received] { received(std::nullopt); }});
}

ForkedTask::~ForkedTask() {
  reporting_faults("a forked task", [this] { signal_process(child_, SIGKILL); });
}

}  // namespace berth
