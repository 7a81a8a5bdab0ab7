#include "launch/starter.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <thread>

#include "base/connection.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "launch/listener.hpp"
#include "managers/slurm/client.hpp"
#include "managers/torque/task_manager.hpp"

namespace berth::launch {
namespace {

class LocalStarter final : public Starter {
 public:
  std::vector<pid_t> start(const std::vector<StartRequest>& requests) override {
    std::vector<pid_t> launchers;
    for (const StartRequest& request : requests) {
      auto [ours, theirs] = socket_pair();
      launchers.push_back(
          spawn({.arguments = {berth_program(), "agent", "launch"},
                 .descriptors = {request.input < 0 ? no_input_.get() : request.input, 1, 2, theirs.get()}}));
      request.connected(std::move(ours));
    }
    return launchers;
  }
  std::string name() const override { return "berth"; }

 private:
  Fd no_input_ = open_file("/dev/null", O_RDONLY);
};

// Copies mpirun's input to rank 0. This needs a thread, because an event loop cannot wait for a regular file.
void forward_input(int input, Fd destination) {
  // A background job that reads its terminal is stopped.
  if (::isatty(input) != 0 && ::tcgetpgrp(input) != ::getpgrp()) return;
  std::thread([input, destination = std::move(destination)] {
    std::array<char, 65536> chunk{};
    try {
      for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(::read(input, chunk.data(), chunk.size()))) > 0;)
        write_all(destination.get(), {chunk.data(), static_cast<std::size_t>(got)}, "rank 0");
    } catch (const Error&) {
      // Rank 0 need not read all of its input.
    }
  }).detach();
}

// The common part of the starters whose launchers connect back over TCP.
class RemoteStarter : public Starter {
 public:
  RemoteStarter(EventLoop& loop, const MpirunOptions& given)
      : options(given), loop_(loop), listener_(loop, given.listen_address) {}

 protected:
  Arguments launch_command() const {
    Arguments command{berth_program(), "agent", "launch", "--connect", listener_.address()};
    if (const auto timeout = options.timeouts.node)
      command.insert(command.end(), {"--timeout", std::to_string(timeout->count())});
    return command;
  }

  std::string expect(const StartRequest& request) {
    return listener_.expect([timeout = options.timeouts.node, connected = request.connected](Fd connection) {
      tune_connection(connection.get(), timeout);
      connected(std::move(connection));
    });
  }

  // Gives each node's secrets under its name in lower case. srun and TM cannot carry rank 0's input, so that
  // node gets a second secret, for a connection that does.
  Json expect_with_input(const std::vector<StartRequest>& requests) {
    Json secrets = Json::object();
    for (const StartRequest& request : requests) {
      const auto send_input = [input = request.input](Fd connection) {
        ::send(connection.get(), "!", 1, MSG_NOSIGNAL);
        forward_input(input, std::move(connection));
      };
      secrets[lower_case(request.node)] =
          expect(request) + (request.input < 0 ? "" : listener_.expect(send_input));
    }
    return secrets;
  }

  pid_t run(Arguments command, const Fd& input, const std::function<void(std::string_view)>& on_diagnostic) {
    // The command gets a pipe and not mpirun's own streams, because ssh would make those nonblocking.
    auto [diagnostics, their_output] = pipe_pair();
    diagnostics_.emplace_back(loop_, std::move(diagnostics), Framing::lines,
                              Connection::Handlers{on_diagnostic, [] {}});
    command.insert(command.begin(),
                   {berth_program(), "agent", "die-with-parent", std::to_string(::getpid())});
    // It runs in a process group of its own. Otherwise Ctrl-C would end it before mpirun could pass the
    // signal on to the ranks.
    return spawn({.arguments = command,
                  .descriptors = {input.get(), their_output.get(), their_output.get()},
                  .new_process_group = true});
  }

  const MpirunOptions& options;

 private:
  EventLoop& loop_;
  Listener listener_;
  std::deque<Connection> diagnostics_;
};

class SshStarter final : public RemoteStarter {
 public:
  using RemoteStarter::RemoteStarter;

  std::vector<pid_t> start(const std::vector<StartRequest>& requests) override {
    std::string line = "exec";
    for (const std::string& word : launch_command()) line += " " + shell_word(word);
    std::vector<pid_t> children;
    for (const StartRequest& request : requests) {
      auto [their_input, input] = pipe_pair();
      write_all(input.get(), expect(request), "ssh");
      Arguments command = ssh();
      command.insert(command.end(), {request.node, line});
      children.push_back(run(command, their_input, [request](std::string_view text) {
        request.on_diagnostic(fmt::format("{}: {}", request.node, trim(text)));
      }));
      if (request.input >= 0) forward_input(request.input, std::move(input));
    }
    return children;
  }
  std::string name() const override { return ssh().front(); }

 private:
  Arguments ssh() const { return options.ssh.value_or(Arguments{"ssh", "-x", "-o", "BatchMode=yes"}); }
};

class SrunStarter final : public RemoteStarter {
 public:
  using RemoteStarter::RemoteStarter;

  std::vector<pid_t> start(const std::vector<StartRequest>& requests) override {
    std::string nodes;
    for (const StartRequest& request : requests) nodes += request.node + "\n";
    Arguments command = slurm::step_command(this_site(), unnamed_file(nodes), requests.size());
    std::ranges::move(launch_command(), std::back_inserter(command));
    command.emplace_back("--via=srun");
    std::vector children(requests.size(), run(command, memory_file(encode(expect_with_input(requests))),
                                              requests.front().on_diagnostic));
    return children;
  }
  std::string name() const override { return "srun"; }
};

class TmStarter final : public RemoteStarter {
 public:
  using RemoteStarter::RemoteStarter;

  std::vector<pid_t> start(const std::vector<StartRequest>& requests) override {
    Arguments command = launch_command();
    command.emplace_back("--via=tm");
    const Fd request = memory_file(encode({{"command", command}, {"secrets", expect_with_input(requests)}}));
    std::vector children(requests.size(),
                         run({berth_program(), "agent", "spawn"}, request, requests.front().on_diagnostic));
    return children;
  }
  std::string name() const override { return "TM"; }
};

}  // namespace

std::unique_ptr<Starter> local_starter() { return std::make_unique<LocalStarter>(); }

std::unique_ptr<Starter> remote_starter(EventLoop& loop, const MpirunOptions& options) {
  if (!options.ssh && variable("SLURM_JOB_ID")) return std::make_unique<SrunStarter>(loop, options);
  if (!options.ssh && torque::has_task_manager(this_site()))
    return std::make_unique<TmStarter>(loop, options);
  return std::make_unique<SshStarter>(loop, options);
}

}  // namespace berth::launch
