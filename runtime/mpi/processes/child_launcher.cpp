#include "runtime/mpi/processes/child_launcher.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "base/compat/spawn.hpp"
#include "runtime/support/descriptor.hpp"
#include "runtime/transport/network/dynamic_library.hpp"

namespace berth::runtime::mpi {
namespace {

// A child inherits the affinity of the thread that starts it.
class BorrowedAffinity {
 public:
  explicit BorrowedAffinity(pid_t lender) {
    cpu_set_t lent;
    is_borrowed_ = ::sched_getaffinity(0, sizeof own_, &own_) == 0 &&
                   ::sched_getaffinity(lender, sizeof lent, &lent) == 0 &&
                   ::sched_setaffinity(0, sizeof lent, &lent) == 0;
  }
  BorrowedAffinity(const BorrowedAffinity&) = delete;
  BorrowedAffinity& operator=(const BorrowedAffinity&) = delete;
  ~BorrowedAffinity() {
    if (is_borrowed_) ::sched_setaffinity(0, sizeof own_, &own_);
  }

 private:
  cpu_set_t own_{};
  bool is_borrowed_;
};

}  // namespace

ChildLauncher::ChildLauncher(std::vector<std::string> arguments, std::string variable, pid_t cpus_like) {
  std::string program = beside_runtime("../bin/mpirun").lexically_normal();
  std::vector<char*> words{program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  const std::string_view name = std::string_view(variable).substr(0, variable.find('=') + 1);
  std::vector<char*> environment{variable.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(name)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  // The child must neither take this rank's input, nor hold its sockets open, nor inherit blocked signals.
  const Descriptor no_input(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const BorrowedAffinity affinity(cpus_like);
  pid_ = compat::spawn({.paths = {program},
                        .arguments = words,
                        .environment = environment,
                        .descriptors = {no_input.get(), STDOUT_FILENO, STDERR_FILENO}});
  if (pid_ < 0) throw_system_error("run " + program);
}

void ChildLauncher::terminate() {
  if (!exit_status()) ::kill(pid_, SIGTERM);
  wait();
}

std::optional<int> ChildLauncher::reap(bool blocks) {
  // If the program has reaped the child itself, the call fails, and the status stays zero.
  int status = 0;
  if (!status_ && TEMP_FAILURE_RETRY(::waitpid(pid_, &status, blocks ? 0 : WNOHANG)) != 0)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

}  // namespace berth::runtime::mpi
