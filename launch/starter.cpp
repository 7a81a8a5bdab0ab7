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

// On a thread, since no event loop can wait for a file.
void forward_input(int input, Fd destination) {
  // A background job that reads its terminal is stopped.
  if (::isatty(input) != 0 && ::tcgetpgrp(input) != ::getpgrp()) return;
  std::thread([input, destination = std::move(destination)] {
    std::array<char, 65536> chunk{};
    try {
      for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(::read(input, chunk.data(), chunk.size()))) > 0;)
        write_all(destination.get(), {chunk.data(), static_cast<std::size_t>(got)}, "rank 0");
    } catch (const Error&) {
      // It need not read all.
    }
  }).detach();
}

// Its launchers connect back.
class RemoteStarter : public Starter {
 public:
  RemoteStarter(EventLoop& loop, const Settings& given)
      : settings(given), loop_(loop), doorway_(loop, given.listen_address) {}

 protected:
  Arguments launch_command() const {
    Arguments command{berth_program(), "agent", "launch", "--connect", doorway_.address()};
    if (const auto timeout = settings.timeouts.node)
      command.insert(command.end(), {"--timeout", std::to_string(timeout->count())});
    return command;
  }

  std::string invite(const StartRequest& request) {
    return doorway_.invite([timeout = settings.timeouts.node, connected = request.connected](Fd line) {
      tune_connection(line.get(), timeout);
      connected(std::move(line));
    });
  }

  // By the node's name in lower case. For a starter that cannot carry rank 0's input itself.
  Json invite_with_input(const std::vector<StartRequest>& requests) {
    Json secrets = Json::object();
    for (const StartRequest& request : requests) {
      const auto send_input = [input = request.input](Fd line) {
        ::send(line.get(), "!", 1, MSG_NOSIGNAL);
        forward_input(input, std::move(line));
      };
      secrets[lower_case(request.node)] =
          invite(request) + (request.input < 0 ? "" : doorway_.invite(send_input));
    }
    return secrets;
  }

  pid_t run(Arguments command, const Fd& input, const std::function<void(std::string_view)>& remarked) {
    // Not mpirun's own streams, which ssh would make nonblocking.
    auto [remarks, their_output] = pipe_pair();
    remarks_.emplace_back(loop_, std::move(remarks), Framing::lines, Connection::Handlers{remarked, [] {}});
    command.insert(command.begin(), {berth_program(), "agent", "tether", std::to_string(::getpid())});
    // In a group of its own, so that Ctrl-C reaches the ranks through mpirun and does not end this first.
    return spawn({.arguments = command,
                  .descriptors = {input.get(), their_output.get(), their_output.get()},
                  .new_process_group = true});
  }

  const Settings& settings;

 private:
  EventLoop& loop_;
  Doorway doorway_;
  std::deque<Connection> remarks_;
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
      write_all(input.get(), invite(request), "ssh");
      Arguments command = ssh();
      command.insert(command.end(), {request.node, line});
      children.push_back(run(command, their_input, [request](std::string_view said) {
        request.remarked(fmt::format("{}: {}", request.node, trim(said)));
      }));
      if (request.input >= 0) forward_input(request.input, std::move(input));
    }
    return children;
  }
  std::string name() const override { return ssh().front(); }

 private:
  Arguments ssh() const { return settings.ssh.value_or(Arguments{"ssh", "-x", "-o", "BatchMode=yes"}); }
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
    std::vector children(requests.size(), run(command, memory_file(encode(invite_with_input(requests))),
                                              requests.front().remarked));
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
    const Fd order = memory_file(encode({{"command", command}, {"secrets", invite_with_input(requests)}}));
    std::vector children(requests.size(),
                         run({berth_program(), "agent", "spawn"}, order, requests.front().remarked));
    return children;
  }
  std::string name() const override { return "TM"; }
};

}  // namespace

std::unique_ptr<Starter> local_starter() { return std::make_unique<LocalStarter>(); }

std::unique_ptr<Starter> remote_starter(EventLoop& loop, const Settings& settings) {
  if (!settings.ssh && variable("SLURM_JOB_ID")) return std::make_unique<SrunStarter>(loop, settings);
  if (!settings.ssh && torque::has_task_manager(this_site()))
    return std::make_unique<TmStarter>(loop, settings);
  return std::make_unique<SshStarter>(loop, settings);
}

}  // namespace berth::launch
