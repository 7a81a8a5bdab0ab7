#include "launch/node/node_launcher.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <memory>
#include <utility>

#include "base/connection.hpp"
#include "base/error.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "launch/node/adapter_counters.hpp"
#include "launch/node/binder.hpp"
#include "launch/node/output_relay.hpp"
#include "launch/node/pmi_server.hpp"
#include "launch/node/rank_command.hpp"
#include "launch/node/rank_descriptors.hpp"
#include "launch/node/rank_records.hpp"
#include "launch/node/stacks/stack_reader.hpp"
#include "managers/grant_file.hpp"
#include "nodeagent/grant_environment.hpp"
#include "nodeagent/job_step.hpp"
#include "tempdirs/shared_memory.hpp"

namespace berth::launch {
namespace {

class NodeLauncher {
 public:
  NodeLauncher(Fd control, LaunchRequest request)
      : request_(std::move(request)),
        pmi_(request_.world_size, request_.mapping, ancestor_of_ranks(control)),
        records_(request_.tasks, request_.wants_statistics),
        mpirun_(loop_, std::move(control), Framing::messages,
                {[this](std::string_view bytes) { receive(decode(bytes)); }, [this] { loop_.stop(); }}),
        output_(loop_, [this](const Output& output) { send(output); }) {}

  void run() {
    loop_.on_signals({SIGCHLD}, [this](int) { report_ended_ranks(); });
    // Signals to the whole process group are mpirun's to act on.
    loop_.on_signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}, [](int) {});
    reporting_errors([this] {
      for (const Program& program : request_.programs) {
        // A program need exist only where it runs.
        const bool runs_here = std::ranges::count(request_.tasks, commands_.size(), &RankSpec::program) > 0;
        commands_.push_back(runs_here ? command_for(program) : Command{});
      }
      claim_contexts();
    });
    loop_.run();
  }

 private:
  struct Rank {
    RankSpec task;
    pid_t pid;
    // `pmi` owns this descriptor.
    int pmi_socket;
    RankState state = RankState::started;
    std::unique_ptr<Connection> pmi;
    // True while the rank waits in its crash handler.
    bool has_crashed = false;
  };

  template <class Message>
  void send(const Message& message) {
    mpirun_.send(framed(message));
  }

  void reporting_errors(const std::function<void()>& work) {
    try {
      work();
    } catch (const NoSuchProgram& error) {
      send(LauncherError{error.what(), NoSuchProgram::status});
    } catch (const std::exception& error) {
      send(LauncherError{error.what()});
    }
  }

  std::optional<Grant> grant() const { return step_ ? std::optional(step_->grant) : std::nullopt; }

  void claim_contexts() {
    const auto job_grant = own_grant(request_.job, request_.node);
    const Slots ranks{std::ssize(request_.tasks)};
    if (job_grant) {
      const bool shares = std::ranges::none_of(commands_, [&](const Command& command) {
        return sharing_is_off(command.environment, job_grant->family);
      });
      const Claim claim{ranks, false, ranks.count < request_.world_size, shares};
      for (const Command& command : commands_) {
        if (job_grant->family != nullptr && !command.arguments.empty())
          check_context_limit(*job_grant->family, claim, command.environment);
      }
      step_ = start_job_step(*job_grant, claim);
    }
    send(Ready{!job_grant || step_});
  }

  // PSM keeps all of a job's ranks on a machine in one segment, whatever virtual nodes they are on.
  LocalRankRange local_ranks(const Environment& environment) const {
    return variable(environment, "BERTH_TRANSPORT") == "psm" ? request_.on_machine
                                                             : LocalRankRange{0, request_.tasks.size()};
  }

  void add_node_values(Environment& environment, const Binder& binder) const {
    environment["PMI_FD"] = "3";
    environment["PMI_SIZE"] = std::to_string(request_.world_size);
    environment["MPI_LOCALNRANKS"] = std::to_string(local_ranks(environment).total);
    prepend_to_path(environment, "LD_LIBRARY_PATH", install_prefix() / "lib");
    // The runtime needs the job's CPU count, and a bound rank's own affinity does not show it.
    if (const auto cpus = binder.cpus()) environment.emplace("BERTH_CPUS", std::to_string(*cpus));
    binder.add_thread_count(environment);
    environment = node_environment(std::move(environment), request_.node, grant(), "mpirun");
  }

  void start_ranks() {
    constexpr std::size_t own_files = 64;
    allow_open_files(3 * request_.tasks.size() + own_files);
    if (request_.wants_statistics) counters_at_start_ = read_adapter_counters(grant());
    Binder::Ranks ranks{request_.tasks.size(), request_.on_machine};
    for (const Command& command : commands_) {
      if (!command.arguments.empty())
        ranks.threads_each = std::max(ranks.threads_each, threads_asked_for(command.environment));
    }
    const Binder& binder = binder_.emplace(request_.binding, grant(), ranks);
    for (Command& command : commands_) {
      if (!command.arguments.empty()) add_node_values(command.environment, binder);
    }
    const Fd no_input = open_file("/dev/null", O_RDONLY);
    for (const RankSpec& task : request_.tasks) {
      binder.move_to(ranks_.size(), task.rank, request_.node);
      binder.add_locality(ranks_.size(), commands_[task.program].environment);
      start_rank(task, task.rank == 0 ? STDIN_FILENO : no_input.get());
    }
    binder.move_back();
  }

  void start_rank(const RankSpec& task, int input) {
    const std::size_t local = ranks_.size();
    auto [ours, theirs] = socket_pair();
    const Fd out = output_.open(task.rank, STDOUT_FILENO);
    const Fd errors = output_.open(task.rank, STDERR_FILENO);
    Command& command = commands_[task.program];
    command.environment["PMI_RANK"] = std::to_string(task.rank);
    command.environment["MPI_LOCALRANKID"] = std::to_string(local_ranks(command.environment).first + local);
    command.descriptors = {input, out.get(), errors.get(), theirs.get()};
    ranks_.push_back({task, spawn(command), ours.get()});
    const auto received = [this, local](std::string_view line) {
      reporting_errors([&] { serve_pmi(local, line); });
    };
    ranks_.back().pmi = std::make_unique<Connection>(loop_, std::move(ours), Framing::lines,
                                                     Connection::Handlers{received, [] {}});
  }

  void serve_pmi(std::size_t local, std::string_view line) {
    Rank& rank = ranks_[local];
    PmiServer::Answer answer = pmi_.handle(line, {rank.task.program, local});
    if (answer.with_descriptors) return send_rank_descriptors(rank.pmi_socket, answer.reply, records_.file());
    if (!answer.reply.empty()) rank.pmi->send(std::move(answer.reply));
    switch (answer.event) {
      case PmiServer::Event::none: break;
      case PmiServer::Event::initialized:
        rank.state = RankState::initialized;
        send(RankInit{rank.task.rank});
        break;
      case PmiServer::Event::entered_barrier:
        if (++in_barrier_ == ranks_.size()) send(Barrier{pmi_.take_published()});
        break;
      case PmiServer::Event::missed_key:
        if (!awaiting_key_.contains(answer.key)) send(KeyRequest{answer.key});
        awaiting_key_[answer.key].push_back(local);
        break;
      case PmiServer::Event::finalized: rank.state = RankState::finalized; break;
      case PmiServer::Event::aborted:
        output_.drain(rank.task.rank);
        send(RankAbort{rank.task.rank, answer.abort_code});
        break;
      case PmiServer::Event::crashed:
        rank.has_crashed = true;
        send(RankCrash{rank.task.rank});
        if (stack_reader_ && stack_reader_->is_done()) release_crashed_ranks();
        break;
    }
  }

  void send_stacks() {
    std::vector<RankProcess> processes;
    for (std::size_t local = 0; local < ranks_.size(); ++local) {
      const Rank& rank = ranks_[local];
      if (rank.pid == 0) continue;
      processes.insert(rank.has_crashed ? processes.begin() : processes.end(),
                       {rank.task.rank, records_.process_of(local).value_or(rank.pid)});
    }
    stack_reader_.emplace(loop_, std::move(processes), [this](const Stacks& stacks) {
      send(stacks);
      release_crashed_ranks();
    });
  }

  void release_crashed_ranks() {
    for (Rank& rank : ranks_) {
      if (std::exchange(rank.has_crashed, false)) rank.pmi->send(std::string(PmiServer::crash_reply));
    }
  }

  void receive(const Json& message) {
    if (const auto ack = as<OutputAck>(message)) {
      output_.acknowledge(ack->bytes);
    } else if (const auto barrier = as<Barrier>(message)) {
      in_barrier_ = 0;
      pmi_.learn(barrier->published);
      if (barrier->withholds_keys) pmi_.expect_withheld_keys();
      for (Rank& rank : ranks_) rank.pmi->send(std::string(PmiServer::barrier_reply));
    } else if (const auto answer = as<KeyAnswer>(message)) {
      pmi_.learn(answer->published);
      for (const std::size_t local : awaiting_key_[answer->key])
        ranks_[local].pmi->send(pmi_.reply_to_get(answer->key));
      awaiting_key_.erase(answer->key);
    } else if (as<SampleRequest>(message)) {
      send(records_.sample());
    } else if (as<StackRequest>(message)) {
      send_stacks();
    } else if (as<Shutdown>(message)) {
      finish();
    } else if (const auto decision = as<StartDecision>(message)) {
      if (decision->start) return reporting_errors([this] { start_ranks(); });
      step_.reset();
      loop_.after(std::chrono::milliseconds(decision->pause_ms),
                  [this] { reporting_errors([this] { claim_contexts(); }); });
    } else if (const auto signal = as<Signal>(message)) {
      for (const Rank& rank : ranks_) {
        if (rank.pid != 0) ::kill(rank.pid, signal->number);
      }
    }
  }

  void report_ended_ranks() {
    while (const auto child = reap_child()) {
      const auto rank = std::ranges::find(ranks_, child->pid, &Rank::pid);
      if (rank == ranks_.end()) continue;
      rank->pid = 0;
      output_.drain(rank->task.rank);
      const bool has_statistics = request_.wants_statistics && rank->state == RankState::finalized;
      send(RankExit{
          rank->task.rank, rank->state, child->exit,
          has_statistics ? records_.statistics_of(static_cast<std::size_t>(rank - ranks_.begin())) : "",
          Bytes{child->peak_resident_bytes}});
    }
  }

  void finish() {
    LeftoverShmFiles().end_descendants();
    for (Rank& rank : ranks_) {
      rank.pid = 0;
      output_.drain(rank.task.rank);
    }
    send(request_.wants_statistics
             ? LauncherDone{counter_growth(counters_at_start_, read_adapter_counters(grant()))}
             : LauncherDone{});
  }

  LaunchRequest request_;
  PmiServer pmi_;
  RankRecords records_;
  EventLoop loop_;
  Connection mpirun_;
  OutputRelay output_;
  // There is one for each program of the request.
  std::vector<Command> commands_;
  std::optional<JobStep> step_;
  // The ranks' cores stay reserved while this lasts.
  std::optional<Binder> binder_;
  std::vector<Rank> ranks_;
  std::size_t in_barrier_ = 0;
  // For each key that mpirun has been asked for, the ranks that wait for it.
  std::map<std::string, std::vector<std::size_t>> awaiting_key_;
  AdapterCounters counters_at_start_;
  std::optional<StackReader> stack_reader_;
};

// Takes over mpirun's environment and directory. With -rcfile this does not return: it execs a shell, which
// reads the file and then execs a new launcher that inherits all that the file has set.
void set_up(Setup setup) {
  for (const char* const name : local_variables) {
    if (const auto own = variable(name)) setup.environment[name] = *own;
  }
  // mpirun leaves out a list of GPUs that is only for its own node; see lists_managers_gpus.
  for (const char* const name : gpu_variables) {
    if (const char* const own = std::getenv(name)) setup.environment.emplace(name, own);
  }
  replace_environment(setup.environment);
  if (!setup.directory.empty() && ::chdir(setup.directory.c_str()) != 0 && setup.needs_directory)
    throw_errno("enter mpirun's directory, " + quote(setup.directory) + ", which -wdir would replace");
  if (setup.rcfile.empty()) return;
  if (::access(setup.rcfile.c_str(), R_OK) != 0) throw_errno("read the start-up file " + quote(setup.rcfile));
  ::fcntl(control_descriptor, F_SETFD, 0);
  replace_process(after_rcfile(setup.rcfile, {berth_program(), "agent", "launch"}));
}

}  // namespace

void run_node_launcher(Fd control) {
  while (const auto message = receive_message(control.get(), "the request from mpirun")) {
    if (auto request = as<LaunchRequest>(*message)) {
      adopt_orphans();
      NodeLauncher launcher(std::move(control), *std::move(request));
      launcher.run();
      // The ranks are killed while their PMI sockets are still open, so that none reports a lost launcher.
      return LeftoverShmFiles().end_descendants();
    }
    try {
      set_up(as<Setup>(*message).value());
    } catch (const Error& error) {
      write_all(control.get(), framed(LauncherError{error.what()}), "the connection to mpirun");
      // Closing with the request unread would reset the connection, and mpirun might never see the error.
      while (receive_message(control.get(), "the request from mpirun")) continue;
    }
  }
}

}  // namespace berth::launch
