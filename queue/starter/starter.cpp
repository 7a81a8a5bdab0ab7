#include "queue/starter/starter.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "base/compat/descriptors.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/unix_socket.hpp"
#include "base/users.hpp"
#include "queue/server/server.hpp"
#include "queue/server/shepherd.hpp"
#include "queue/server/starter_link.hpp"
#include "queue/starter/login_limits.hpp"
#include "tempdirs/shared_memory.hpp"
#include "tempdirs/tempdir.hpp"

namespace berth::embedded {
namespace {

// Runs `work` in a child that has only these descriptors, numbered from 0. So no child can reach the
// starter's end of the server's socket. Returns -1 if the fork fails.
pid_t fork_with(std::vector<int> descriptors, const std::function<void()>& work) {
  const pid_t pid = ::fork();
  if (pid != 0) return pid;
  std::signal(SIGCHLD, SIG_DFL);
  if (!compat::keep_only(descriptors)) ::_exit(1);
  try {
    work();
  } catch (const std::exception& fault) {
    report("berth", fault.what());
    ::_exit(1);
  }
  ::_exit(0);
}

class Starter {
 public:
  Starter(const SiteFile& site, const std::filesystem::path& cgroup) : home_(home_of(site)) {
    if (!cgroup.empty() && std::filesystem::exists(cgroup / "cgroup.controllers")) cgroups_.emplace(cgroup);
    // This loads the modules of the group database, which each child would otherwise load for itself.
    groups_of(server_);
    // The directory above is root's, so this cannot be a link that the server has left.
    make_private_directory(home_.root);
    if (::lchown(home_.root.c_str(), server_.user, server_.group) != 0 ||
        ::chmod(home_.root.c_str(), 0711) != 0)
      throw_errno("hand over " + home_.root.native());
  }

  void run() {
    // The server watches the shepherds, so nobody here needs their exit status.
    std::signal(SIGCHLD, SIG_IGN);
    const Fd server = start_server();
    while (const auto packet = receive_packet(server)) {
      std::vector<int> descriptors;
      for (const Fd& each : packet->descriptors) descriptors.push_back(each.get());
      if (descriptors.empty()) descriptors = {0, 1, 2};
      const pid_t child = fork_with(descriptors, [&] {
        ::setsid();
        std::visit([this](const auto& request) { carry_out(request); },
                   decode_starter_request(packet->bytes));
      });
      send_with_descriptors(server.get(), std::to_string(child), {});
    }
  }

 private:
  Fd start_server() const {
    auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
    const pid_t starter = ::getpid();
    const pid_t pid = fork_with({0, 1, 2, theirs.get()}, [&] {
      become(server_);
      // A change of user clears this, so it comes second.
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      if (::getppid() != starter) return;
      replace_process({berth_program(), "queue", "shared-server", cgroups_ ? "cgroups" : "no-cgroups"});
    });
    if (pid < 0) throw_errno("start the queue's server");
    return std::move(ours);
  }

  UserAccount job_account(const std::string& name) const {
    UserAccount account = account_named(name);
    if (account.user == 0 || account.user == server_.user)
      throw Error(fmt::format("the shared queue runs no jobs of {}'s.", name));
    return account;
  }

  void carry_out(const StartRequest& request) const {
    // The shepherd unblocks this when it is ready to cancel its job.
    sigset_t termination;
    sigemptyset(&termination);
    sigaddset(&termination, SIGTERM);
    ::sigprocmask(SIG_BLOCK, &termination, nullptr);
    ::prctl(PR_SET_NAME, "berth-shepherd");
    Preparation preparation;
    try {
      const UserAccount account = job_account(request.user);
      if (cgroups_) preparation.cgroup = cgroups_->make(identify(::getpid()), request.limits);
      take_groups(account, member_group(account, request.group));
      limits_.apply(account.name);
      if (::setresuid(server_.user, account.user, server_.user) != 0) throw_errno("become " + account.name);
    } catch (const std::exception& fault) {
      preparation.fault = fault.what();
      become(server_);
    }
    run_shepherd(home_, request.job, std::move(preparation));
  }

  void carry_out(const CleanupRequest& request) const {
    if (cgroups_) reporting_faults("berth", [&] { cgroups_->remove(request.shepherd); });
    const UserAccount account = job_account(request.user);
    become(account);
    if (request.was_lost) end_marked_processes(request.shepherd);
    LeftoverShmFiles leftovers;
    leftovers.add_made_between(account.user, request.began, [&] { return request.others_since; });
    leftovers.remove_unused(account.user);
    for (const std::string& tempdir : request.tempdirs)
      reporting_faults("berth", [&] { remove_tempdir(tempdir); });
  }

  Home home_;
  UserAccount server_ = account_named(queue_user);
  LoginLimits limits_;
  std::optional<JobCgroups> cgroups_;
};

}  // namespace

void run_starter(const SiteFile& site, const std::filesystem::path& cgroup) {
  if (site.manager != Manager::local || ::geteuid() != 0)
    throw Error("only root can start the shared queue, once it is set up.",
                "Run `sudo berth setup local --apply`.");
  // Users' processes, such as sendmail, inherit the environment and the directory.
  const Environment environment = {{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                                   {"BERTH_SCRATCH", site.scratch.empty() ? "/tmp" : site.scratch},
                                   {"BERTH_SYSFS", site.sysfs}};
  replace_environment(environment);
  std::filesystem::current_path("/");
  Starter(site, cgroup).run();
}

}  // namespace berth::embedded
