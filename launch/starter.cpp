#include "launch/starter.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <set>
#include <thread>

#include "base/connection.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/whole_number.hpp"
#include "launch/listener.hpp"
#include "launch/ssh_tree.hpp"
#include "launch/starting_commands.hpp"
#include "managers/pbs/task_manager.hpp"
#include "managers/slurm/client.hpp"

namespace berth::launch {
namespace {

class LocalStarter final : public Starter {
 public:
  void start(const std::vector<StartRequest>& requests) override {
    for (const StartRequest& request : requests) {
      auto [ours, theirs] = socket_pair();
      request.started(
          spawn({.arguments = {berth_program(), "agent", "launch"},
                 .descriptors = {request.input < 0 ? no_input_.get() : request.input, 1, 2, theirs.get()}}));
      request.connected(std::move(ours));
    }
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
      : options(given), commands(loop), listener(loop, given.listen_address) {}

 protected:
  Arguments launch_command() const {
    Arguments command{berth_program(), "agent", "launch", "--connect", listener.address()};
    if (const auto timeout = options.timeouts.node)
      command.insert(command.end(), {"--timeout", std::to_string(timeout->count())});
    return command;
  }

  std::string expect(const StartRequest& request) {
    return listener.expect([timeout = options.timeouts.node, connected = request.connected](Fd connection) {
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
          expect(request) + (request.input < 0 ? "" : listener.expect(send_input));
    }
    return secrets;
  }

  // Runs one command that starts all the nodes.
  void run_for_all(const std::vector<StartRequest>& requests, const Arguments& command, const Fd& input) {
    const pid_t child = commands.run(command, input, {requests.front().on_diagnostic, [] {}});
    for (const StartRequest& request : requests) request.started(child);
  }

  const MpirunOptions& options;
  StartingCommands commands;
  Listener listener;
};

// A command of the user's may need mpirun's environment, so with -ssh there are no relays.
std::size_t ssh_fan_out(const MpirunOptions& options) {
  if (options.ssh) return SIZE_MAX;
  const std::string setting = variable("BERTH_SSH_FAN_OUT").value_or("32");
  if (const auto fan_out = whole_number_in<std::size_t>(setting, 2)) return *fan_out;
  throw Error(fmt::format("BERTH_SSH_FAN_OUT is {}.", quote(setting)),
              "It must be a whole number from 2 on.");
}

// Starts the nodes as a tree (ssh_tree.hpp). Not every site lets its nodes call each other, so if the relays
// bring in no more nodes, mpirun calls the rest itself.
class SshStarter final : public RemoteStarter {
 public:
  SshStarter(EventLoop& loop, const MpirunOptions& given) : RemoteStarter(loop, given), loop_(loop) {}

  void start(const std::vector<StartRequest>& requests) override {
    SshTree tree = new_tree(ssh_fan_out(options));
    for (const StartRequest& request : requests) {
      if (request.input >= 0) {
        ++own_calls_waiting_;
        call_directly(request, expect_in_tree(request));
      } else {
        tree.nodes.push_back({request.node, expect_in_tree(request)});
        relayed_.emplace(request.node, Relayed{request, tree.nodes.back().secret});
      }
    }
    for (const SshCall& call : calls_for(tree)) {
      ++own_calls_waiting_;
      make_call(relayed_.extract(tree.nodes[call.node].name).mapped().request, call, memory_file(call.input));
    }
  }
  void cancel() override { relayed_.clear(); }
  std::string name() const override { return ssh().front(); }

 private:
  using Clock = std::chrono::steady_clock;
  struct Relayed {
    StartRequest request;
    std::string secret;
  };

  Arguments ssh() const { return options.ssh.value_or(Arguments{"ssh", "-x", "-o", "BatchMode=yes"}); }
  SshTree new_tree(std::size_t fan_out) const { return {ssh(), launch_command(), fan_out}; }

  std::string expect_in_tree(StartRequest request) {
    request.connected = [this, node = request.node, connected = request.connected](Fd connection) {
      note_connected(node);
      connected(std::move(connection));
    };
    return expect(request);
  }

  void call_directly(const StartRequest& request, const std::string& secret) {
    SshTree tree = new_tree(1);
    tree.nodes = {{request.node, secret}};
    const SshCall call = calls_for(tree).front();
    auto [their_input, input] = pipe_pair();
    write_all(input.get(), call.input, "ssh");
    make_call(request, call, their_input);
    if (request.input >= 0) forward_input(request.input, std::move(input));
  }

  void make_call(const StartRequest& request, const SshCall& call, const Fd& input) {
    const auto show = [this, request](std::string_view line) {
      const auto [node, text] = attribute_line(line, request.node);
      // A relay's late attempt at a node only complains that its secret is no longer good.
      if (node == request.node || !called_again_.contains(node))
        request.on_diagnostic(fmt::format("{}: {}", node, trim(text)));
    };
    request.started(commands.run(call.command, input, {show, [] {}}));
  }

  // A level of the tree should take about as long as mpirun's own calls did.
  void note_connected(const std::string& node) {
    if (relayed_.erase(node) == 0 && --own_calls_waiting_ == 0)
      patience_ += 2 * std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - started_at_);
    if (own_calls_waiting_ > 0 || relayed_.empty()) return;
    loop_.after(patience_, [this, missing = relayed_.size()] {
      if (relayed_.size() == missing) call_the_rest();
    });
  }

  void call_the_rest() {
    for (const auto& [node, relayed] : std::exchange(relayed_, {})) {
      called_again_.insert(node);
      call_directly(relayed.request, expect(relayed.request));
      listener.revoke(relayed.secret);
    }
  }

  EventLoop& loop_;
  Clock::time_point started_at_ = Clock::now();
  std::chrono::milliseconds patience_{1000};
  // How many of the nodes that mpirun called at first have yet to connect.
  std::ptrdiff_t own_calls_waiting_ = 0;
  // The nodes that relays are to start, and that have yet to connect.
  std::map<std::string, Relayed> relayed_;
  std::set<std::string, std::less<>> called_again_;
};

class SrunStarter final : public RemoteStarter {
 public:
  using RemoteStarter::RemoteStarter;

  void start(const std::vector<StartRequest>& requests) override {
    std::string nodes;
    for (const StartRequest& request : requests) nodes += request.node + "\n";
    Arguments command = slurm::step_command(this_site(), unnamed_file(nodes), requests.size());
    std::ranges::move(launch_command(), std::back_inserter(command));
    command.emplace_back("--via=srun");
    run_for_all(requests, command, memory_file(encode(expect_with_input(requests))));
  }
  std::string name() const override { return "srun"; }
};

class TmStarter final : public RemoteStarter {
 public:
  using RemoteStarter::RemoteStarter;

  void start(const std::vector<StartRequest>& requests) override {
    Arguments command = launch_command();
    command.emplace_back("--via=tm");
    const Fd request = memory_file(encode({{"command", command}, {"secrets", expect_with_input(requests)}}));
    run_for_all(requests, {berth_program(), "agent", "spawn"}, request);
  }
  std::string name() const override { return "TM"; }
};

}  // namespace

std::unique_ptr<Starter> local_starter() { return std::make_unique<LocalStarter>(); }

std::unique_ptr<Starter> remote_starter(EventLoop& loop, const MpirunOptions& options) {
  if (!options.ssh && variable("SLURM_JOB_ID")) return std::make_unique<SrunStarter>(loop, options);
  if (!options.ssh && pbs::has_task_manager()) return std::make_unique<TmStarter>(loop, options);
  return std::make_unique<SshStarter>(loop, options);
}

}  // namespace berth::launch
