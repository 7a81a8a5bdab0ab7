#include "launch/node/node_launcher.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>

#include "base/connection.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "launch/node/adapter_counters.hpp"
#include "launch/node/output_relay.hpp"
#include "launch/node/pmi_server.hpp"
#include "launch/node/rank_descriptors.hpp"
#include "launch/node/rank_records.hpp"
#include "managers/grant_file.hpp"
#include "nodeagent/grant_environment.hpp"
#include "nodeagent/job_step.hpp"
#include "tempdirs/shared_memory.hpp"

namespace berth::launch {
namespace {

class Launcher {
 public:
  Launcher(Fd control, Order order)
      : order_(std::move(order)),
        pmi_(order_.world_size, order_.mapping, ancestor_of_ranks(control)),
        records_(order_.tasks, order_.wants_figures),
        mpirun_(loop_, std::move(control), Framing::messages,
                {[this](std::string_view bytes) { obey(decode(bytes)); }, [this] { loop_.stop(); }}),
        output_(loop_, [this](const Output& output) { tell(output); }) {}

  void run() {
    loop_.on_signals({SIGCHLD}, [this](int) { report_ended_ranks(); });
    // Signals to the whole process group are mpirun's to act on.
    loop_.on_signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}, [](int) {});
    sending_faults([this] {
      for (const Program& program : order_.programs) {
        // A program need exist only where it runs.
        const bool runs_here = std::ranges::count(order_.tasks, commands_.size(), &Task::program) > 0;
        commands_.push_back(runs_here ? command_for(program) : Command{});
      }
      claim_step();
    });
    loop_.run();
  }

 private:
  struct Rank {
    Task task;
    pid_t pid;
    // `pmi` owns this descriptor.
    int pmi_socket;
    Stage stage = Stage::started;
    std::unique_ptr<Connection> pmi;
  };

  template <class Message>
  void tell(const Message& message) {
    mpirun_.send(framed(message));
  }

  void sending_faults(const std::function<void()>& work) {
    try {
      work();
    } catch (const NoSuchProgram& fault) {
      tell(Fault{fault.what(), NoSuchProgram::status});
    } catch (const std::exception& fault) {
      tell(Fault{fault.what()});
    }
  }

  std::optional<Grant> grant() const { return step_ ? std::optional(step_->grant) : std::nullopt; }

  void claim_step() {
    const auto whole = own_grant(order_.job, order_.node);
    const Slots ranks{std::ssize(order_.tasks)};
    if (whole) {
      const bool shares = std::ranges::none_of(commands_, [&](const Command& command) {
        return sharing_is_off(command.environment, whole->family);
      });
      const Claim claim{ranks, false, ranks.count < order_.world_size, shares};
      for (const Command& command : commands_) {
        if (whole->family != nullptr && !command.arguments.empty())
          check_context_limit(*whole->family, claim, command.environment);
      }
      step_ = start_job_step(*whole, claim);
    }
    tell(Ready{!whole || step_});
  }

  // PSM keeps all of a job's ranks on a machine in one segment, whatever virtual nodes they are on.
  MachineShare local_ranks(const Environment& environment) const {
    return variable(environment, "BERTH_TRANSPORT") == "psm" ? order_.share
                                                             : MachineShare{0, order_.tasks.size()};
  }

  void add_node_values(Environment& environment, const Binder& binder) const {
    environment["PMI_FD"] = "3";
    environment["PMI_SIZE"] = std::to_string(order_.world_size);
    environment["MPI_LOCALNRANKS"] = std::to_string(local_ranks(environment).total);
    prepend_to_path(environment, "LD_LIBRARY_PATH", install_prefix() / "lib");
    // The runtime cannot tell a job's binding from a rank's.
    if (const auto cpus = binder.cpus()) environment.emplace("BERTH_CPUS", std::to_string(*cpus));
    environment = node_environment(std::move(environment), order_.node, grant(), "mpirun");
  }

  void start_ranks() {
    constexpr std::size_t own_files = 64;
    allow_open_files(3 * order_.tasks.size() + own_files);
    if (order_.wants_figures) figures_at_start_ = read_adapter_figures(grant());
    const Binder binder(order_.binding, grant(), order_.tasks.size(), order_.share);
    for (Command& command : commands_) {
      if (!command.arguments.empty()) add_node_values(command.environment, binder);
    }
    const Fd no_input = open_file("/dev/null", O_RDONLY);
    for (const Task& task : order_.tasks) {
      binder.move_to(ranks_.size());
      start_rank(task, task.rank == 0 ? STDIN_FILENO : no_input.get());
    }
    binder.move_back();
  }

  void start_rank(const Task& task, int input) {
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
      sending_faults([&] { serve(local, line); });
    };
    ranks_.back().pmi = std::make_unique<Connection>(loop_, std::move(ours), Framing::lines,
                                                     Connection::Handlers{received, [] {}});
  }

  void serve(std::size_t local, std::string_view line) {
    Rank& rank = ranks_[local];
    PmiServer::Answer answer = pmi_.handle(line, {rank.task.program, local});
    if (answer.with_descriptors) return send_rank_descriptors(rank.pmi_socket, answer.reply, records_.file());
    if (!answer.reply.empty()) rank.pmi->send(std::move(answer.reply));
    switch (answer.event) {
      case PmiServer::Event::none: break;
      case PmiServer::Event::initialized:
        rank.stage = Stage::initialized;
        tell(Initialized{rank.task.rank});
        break;
      case PmiServer::Event::entered_barrier:
        if (++in_barrier_ == ranks_.size()) tell(Barrier{pmi_.take_published()});
        break;
      case PmiServer::Event::finalized: rank.stage = Stage::finalized; break;
      case PmiServer::Event::aborted:
        output_.drain(rank.task.rank);
        tell(Aborted{rank.task.rank, answer.abort_code});
        break;
    }
  }

  void obey(const Json& message) {
    if (const auto written = as<Written>(message)) {
      output_.written(written->bytes);
    } else if (const auto barrier = as<Barrier>(message)) {
      in_barrier_ = 0;
      pmi_.learn(barrier->published);
      for (Rank& rank : ranks_) rank.pmi->send(std::string(PmiServer::barrier_reply));
    } else if (const auto ask = as<Ask>(message)) {
      ask->what == Ask::For::sample ? tell(records_.sample()) : finish();
    } else if (const auto go = as<Go>(message)) {
      if (go->start) return sending_faults([this] { start_ranks(); });
      step_.reset();
      loop_.after(std::chrono::milliseconds(go->pause_ms),
                  [this] { sending_faults([this] { claim_step(); }); });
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
      const bool has_figures = order_.wants_figures && rank->stage == Stage::finalized;
      tell(Ended{
          rank->task.rank, rank->stage, child->exit,
          has_figures ? records_.figures_of(static_cast<std::size_t>(rank - ranks_.begin())) : Figures{}});
    }
  }

  void finish() {
    LeftoverShmFiles().end_descendants();
    for (Rank& rank : ranks_) {
      rank.pid = 0;
      output_.drain(rank.task.rank);
    }
    tell(order_.wants_figures ? growth(figures_at_start_, read_adapter_figures(grant())) : Done{});
  }

  Order order_;
  PmiServer pmi_;
  RankRecords records_;
  EventLoop loop_;
  Connection mpirun_;
  OutputRelay output_;
  // For each program.
  std::vector<Command> commands_;
  std::optional<JobStep> step_;
  std::vector<Rank> ranks_;
  std::size_t in_barrier_ = 0;
  Done figures_at_start_;
};

// With a start-up file this does not return: a new launcher takes over, and inherits all that the file set.
void set_up(Setup setup) {
  for (const char* const name : local_variables) {
    if (const auto own = variable(name)) setup.environment[name] = *own;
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

void run_launcher(Fd control) {
  while (const auto message = receive_message(control.get(), "the order from mpirun")) {
    if (auto order = as<Order>(*message)) {
      adopt_orphans();
      Launcher launcher(std::move(control), *std::move(order));
      launcher.run();
      // While their PMI sockets are still open, so that no rank reports a lost launcher.
      return LeftoverShmFiles().end_descendants();
    }
    try {
      set_up(as<Setup>(*message).value());
    } catch (const Error& fault) {
      write_all(control.get(), framed(Fault{fault.what()}), "the line to mpirun");
      // To close with its order unread would reset the connection, and could lose the fault.
      while (receive_message(control.get(), "the order from mpirun")) continue;
    }
  }
}

}  // namespace berth::launch
