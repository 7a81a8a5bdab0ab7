#include "launch/supervisor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "launch/console.hpp"
#include "launch/context_handshake.hpp"
#include "launch/deadlock_detector.hpp"
#include "launch/exit_policy.hpp"
#include "launch/job_signals.hpp"
#include "launch/launcher_connections.hpp"
#include "launch/pmi_barrier.hpp"
#include "launch/singleton_guard.hpp"
#include "launch/stack_collector.hpp"
#include "tempdirs/shared_memory.hpp"

namespace berth::launch {
namespace {

// How long ranks have to act on a signal that ends the job.
constexpr std::chrono::seconds grace_period{2};

bool is_crash(Exit exit) {
  constexpr std::array signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
  return std::ranges::count(signals, exit.signal) > 0;
}

// A run passes through these in order. It skips `running` if it fails before the ranks start.
enum class Phase {
  // The node launchers are starting, and claiming their contexts.
  starting,
  // The ranks have been told to start.
  running,
  // The job is over. The node launchers are told to shut down once any stacks have come. Only those, and the
  // last output and counters, are still read.
  stopping,
  // No node launcher is left, and mpirun is writing the rest of the output.
  flushing,
};

// Passes each event to the part that handles it, and keeps the phase.
class Supervisor {
 public:
  Supervisor(const RankMap& rank_map, const MpirunOptions& options)
      : rank_map_(rank_map),
        options_(options),
        console_(loop_, options.label, rank_map.node_of.size() == 1,
                 [this](int cause) { exit_policy_.output_failed(cause); }),
        exit_policy_(loop_, rank_map, options.timeouts,
                     {.say = [this](const std::string& message) { console_.say(message); },
                      .stop_job = [this] { stop(); }}),
        handshake_(rank_map.nodes.size(), [this](const std::string& message) { console_.say(message); }),
        barrier_(rank_map.nodes.size()),
        detector_(rank_map, options.timeouts),
        stacks_(loop_, rank_map,
                {.ask_nodes = [this] { broadcast(StackRequest{}); },
                 .say = [this](const std::string& message) { console_.say(message); }}),
        sampled_(rank_map.nodes.size()),
        samples_(rank_map.nodes.size()) {
    for (const std::size_t node : rank_map.node_of) statistics_.push_back({rank_map.nodes[node].name});
    handle_job_signals(
        loop_, [this](int signal) { interrupt(signal); }, [this](int signal) { broadcast(Signal{signal}); });
    launchers_.emplace(
        loop_, rank_map, options,
        LauncherConnections::Handlers{
            .on_message = [this](std::size_t node, const Json& message) { receive(node, message); },
            .on_diagnostic = [this](const std::string& text) { console_.print(text + "\n"); },
            .on_lost = [this](const std::string& message) { exit_policy_.fail(1, message); },
            .on_all_exited = [this] { flush_output(); }});
  }

  int run() {
    if (const auto limit = options_.timeouts.job) loop_.after(*limit, [this, limit] { time_out(*limit); });
    loop_.run();
    return exit_policy_.exit_status();
  }

  bool is_writing() const { return console_.is_writing(); }

 private:
  bool is_active() const { return phase_ < Phase::stopping; }

  template <class Message>
  void broadcast(const Message& message) {
    if (is_active()) launchers_->broadcast(framed(message));
  }

  void receive(std::size_t node, const Json& message) {
    if (const auto output = as<Output>(message)) {
      show_output(node, *output);
    } else if (const auto done = as<LauncherDone>(message)) {
      for (const RankSpec& task : rank_map_.nodes[node].tasks) statistics_of(task.rank).adapter = *done;
    } else if (const auto stacks = as<Stacks>(message)) {
      stacks_.receive(node, *stacks);
    } else if (is_active()) {
      receive_while_active(node, message);
    }
  }

  void receive_while_active(std::size_t node, const Json& message) {
    if (const auto ready = as<Ready>(message)) {
      if (const auto decision = handshake_.answer(rank_map_.nodes[node].name, *ready))
        decide_start(*decision);
    } else if (auto barrier = as<Barrier>(message)) {
      if (const auto release = barrier_.enter(*std::move(barrier))) broadcast(*release);
    } else if (const auto request = as<KeyRequest>(message)) {
      launchers_->send(node, framed(barrier_.answer(node, *request)));
    } else if (auto sample = as<ProgressSample>(message)) {
      samples_[node] = *std::move(sample);
      if (sampled_.count_answer()) check_progress();
    } else if (as<RankInit>(message)) {
      exit_policy_.rank_initialized();
    } else if (const auto crash = as<RankCrash>(message)) {
      stacks_.request();
      exit_policy_.rank_crashed(crash->rank, StackCollector::time_limit);
    } else if (const auto exited = as<RankExit>(message)) {
      rank_exited(*exited);
    } else if (const auto aborted = as<RankAbort>(message)) {
      exit_policy_.rank_aborted(*aborted);
    } else if (const auto error = as<LauncherError>(message)) {
      exit_policy_.fail(error->status, fmt::format("{}: {}", rank_map_.nodes[node].name, error->cause));
    }
  }

  void rank_exited(const RankExit& exited) {
    statistics_of(exited.rank).runtime = parse_runtime_statistics(exited.statistics);
    statistics_of(exited.rank).peak_memory = exited.peak_memory;
    // A rank with a signal handler of its own sends no RankCrash, but the others' stacks can still be read.
    if (exited.state == RankState::initialized && is_crash(exited.exit) && !exit_policy_.is_interrupted())
      stacks_.request();
    exit_policy_.rank_exited(exited);
  }

  RankStatistics& statistics_of(int rank) { return statistics_.at(static_cast<std::size_t>(rank)); }

  void show_output(std::size_t node, const Output& output) {
    console_.show(output, [this, node, bytes = output.bytes.size()] {
      if (bytes > 0 && is_active()) launchers_->send(node, framed(OutputAck{bytes}));
    });
    if (is_active() && shows_refused_singleton(output.bytes))
      exit_policy_.fail(1, singleton_message(rank_map_.rank_on_node(output.rank)));
  }

  void decide_start(const StartDecision& decision) {
    broadcast(decision);
    if (!decision.start) return;
    phase_ = Phase::running;
    request_samples_later();
  }

  void request_samples_later() {
    loop_.after(DeadlockDetector::sample_interval, [this] { broadcast(SampleRequest{}); });
  }

  void check_progress() {
    if (exit_policy_.is_interrupted()) return;
    const auto verdict = detector_.judge(samples_);
    if (!verdict) return request_samples_later();
    stacks_.request();
    exit_policy_.fail(1, *verdict);
  }

  void time_out(Seconds limit) {
    if (phase_ > Phase::running || exit_policy_.is_interrupted()) return;
    if (phase_ == Phase::running) stacks_.request();
    exit_policy_.fail(1, fmt::format("the job has run for {}, the limit of MPIEXEC_TIMEOUT.",
                                     counted(limit.count(), "second")));
  }

  // The first signal gives running ranks the grace period to end by themselves. A second one does not wait.
  void interrupt(int signal) {
    if (phase_ == Phase::flushing) loop_.stop();
    if (exit_policy_.is_interrupted()) return stop();
    exit_policy_.interrupt(signal);
    if (phase_ != Phase::running) return stop();
    broadcast(Signal{signal});
    loop_.after(grace_period, [this] { stop(); });
  }

  void stop() {
    phase_ = std::max(phase_, Phase::stopping);
    stacks_.show([this] { launchers_->shut_down(); });
    if (exit_policy_.is_interrupted()) stacks_.give_up();
  }

  void flush_output() {
    phase_ = Phase::flushing;
    // A user who has interrupted the job does not want to wait for a reader that has stalled.
    if (exit_policy_.is_interrupted()) loop_.after(grace_period, [this] { loop_.stop(); });
    console_.flush([this] {
      if (handshake_.ranks_have_started()) console_.print(statistics_text(options_.statistics, statistics_));
      console_.flush([this] { loop_.stop(); });
    });
  }

  const RankMap& rank_map_;
  const MpirunOptions& options_;
  Phase phase_ = Phase::starting;
  EventLoop loop_;
  Console console_;
  ExitPolicy exit_policy_;
  ContextHandshake handshake_;
  PmiBarrier barrier_;
  DeadlockDetector detector_;
  StackCollector stacks_;
  NodeCounter sampled_;
  std::vector<ProgressSample> samples_;
  std::vector<RankStatistics> statistics_;
  // This is made last, so that the signal handlers are in place before any process starts.
  std::optional<LauncherConnections> launchers_;
};

}  // namespace

int supervise(const RankMap& rank_map, const MpirunOptions& options) {
  constexpr std::size_t own_files = 512;
  allow_open_files(2 * rank_map.nodes.size() + own_files);
  // If a node launcher is killed, mpirun adopts its ranks and ends them below. But a shell that has exec'd
  // mpirun may have left it other children, and then mpirun cannot tell which ones it may end.
  const bool inherited_children = has_children();
  adopt_orphans();
  Supervisor supervisor(rank_map, options);
  const int status = supervisor.run();
  if (!inherited_children) LeftoverShmFiles().end_descendants();
  // The thread that writes the output is blocked, so a destructor would wait for it for ever.
  if (supervisor.is_writing()) ::_exit(status);
  return status;
}

}  // namespace berth::launch
