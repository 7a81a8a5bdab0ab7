#include "launch/supervisor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "launch/console.hpp"
#include "launch/deadlock_detector.hpp"
#include "launch/launcher_connections.hpp"
#include "launch/singleton_guard.hpp"
#include "tempdirs/shared_memory.hpp"

namespace berth::launch {
namespace {

// How long ranks have to act on a signal that ends the job.
constexpr std::chrono::seconds grace{2};

class Supervisor {
 public:
  Supervisor(const Plan& plan, const Settings& settings)
      : plan_(plan),
        settings_(settings),
        console_(loop_, settings.label, plan.node_of.size() == 1,
                 [this](int fault) { output_failed(fault); }),
        judge_(plan, settings.timeouts),
        samples_(plan.nodes.size()) {
    for (const std::size_t node : plan.node_of) {
      running_.insert(static_cast<int>(figures_.size()));
      figures_.push_back({plan.nodes[node].name});
    }
    loop_.on_signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP}, [this](int signal) { interrupt(signal); });
    loop_.on_signals({SIGUSR1, SIGUSR2, SIGCONT}, [this](int signal) { pass_on(signal); });
    loop_.on_signals({SIGTSTP}, [this](int) {
      pass_on(SIGSTOP);
      std::raise(SIGSTOP);
    });
    fleet_.emplace(
        loop_, plan, settings,
        Fleet::Handlers{[this](std::size_t node, const Json& message) { hear(node, message); },
                        [this](const std::string& remark) { console_.print(remark + "\n"); },
                        [this](const std::string& message) { fail(1, message); }, [this] { conclude(); }});
  }

  int run() {
    loop_.run();
    return status_;
  }

  bool is_writing() const { return console_.is_writing(); }

 private:
  std::string name(int rank) const { return fmt::format("rank {} on {}", rank, plan_.node_name(rank)); }

  template <class Message>
  void tell_all(const Message& message) {
    if (!fleet_->is_dismissed()) fleet_->tell_all(framed(message));
  }

  void hear(std::size_t node, const Json& message) {
    if (const auto output = as<Output>(message)) {
      console_.show(*output, [this, node, bytes = output->bytes.size()] {
        if (bytes > 0 && !fleet_->is_dismissed()) fleet_->tell(node, framed(Written{bytes}));
      });
      if (!fleet_->is_dismissed() && shows_refused_singleton(output->bytes))
        fail(1, singleton_message(name(output->rank)));
    } else if (const auto done = as<Done>(message)) {
      for (const Task& task : plan_.nodes[node].tasks)
        figures_[static_cast<std::size_t>(task.rank)].adapter = *done;
    } else if (!fleet_->is_dismissed()) {
      follow(node, message);
    }
  }

  void follow(std::size_t node, const Json& message) {
    if (auto barrier = as<Barrier>(message)) {
      published_.merge(barrier->published);
      if (all_nodes_in(in_barrier_)) tell_all(Barrier{std::exchange(published_, {})});
    } else if (const auto ready = as<Ready>(message)) {
      if (!ready->has_contexts) short_node_ = plan_.nodes[node].name;
      if (all_nodes_in(ready_)) start_or_retry();
    } else if (auto sample = as<Sample>(message)) {
      samples_[node] = *std::move(sample);
      if (all_nodes_in(sampled_)) judge_samples();
    } else if (as<Initialized>(message)) {
      uses_mpi_ = true;
      check_deserter();
    } else if (const auto ended = as<Ended>(message)) {
      rank_ended(*ended);
    } else if (const auto aborted = as<Aborted>(message)) {
      // A shell sees the low byte alone, and an abort must not pass for success.
      const int status = aborted->code != 0 && aborted->code % 256 == 0 ? 1 : aborted->code & 0xFF;
      fail(status, fmt::format("{} aborted the job with code {}.", name(aborted->rank), aborted->code));
    } else if (const auto fault = as<Fault>(message)) {
      fail(fault->status, fmt::format("{}: {}", plan_.nodes[node].name, fault->cause));
    }
  }

  // Counts one more, and starts again after the last.
  bool all_nodes_in(std::size_t& count) const {
    count = (count + 1) % plan_.nodes.size();
    return count == 0;
  }

  void start_or_retry() {
    started_ = short_node_.empty();
    if (!started_ && !std::exchange(has_waited_, true))
      console_.say(
          fmt::format("waiting for another mpirun of this job to free contexts on {}.", short_node_));
    short_node_.clear();
    // The pause differs between mpiruns, so that one of two that collide wins next time.
    constexpr int shortest_pause_ms = 50;
    tell_all(Go{started_, shortest_pause_ms + ::getpid() % 97});
    if (started_) sample_later();
  }

  void sample_later() {
    loop_.after(ProgressJudge::between_rounds, [this] { tell_all(Ask{Ask::For::sample}); });
  }

  void judge_samples() {
    if (interrupted_) return;
    const auto verdict = judge_.judge(samples_);
    verdict ? fail(1, *verdict) : sample_later();
  }

  void rank_ended(const Ended& ended) {
    if (running_.size() == figures_.size()) limit_the_others(ended.rank, settings_.timeouts.after_first_exit);
    running_.erase(ended.rank);
    figures_.at(static_cast<std::size_t>(ended.rank)).runtime = ended.figures;
    const std::string what = fmt::format("{} {}", name(ended.rank), describe(ended.exit));
    if (interrupted_) {
      // They end as they were told to.
    } else if (ended.stage == Stage::finalized) {
      // No rank waits for it any more, so the others may finish.
      if (ended.exit.failed() && !failed_) limit_the_others(ended.rank, settings_.timeouts.after_failure);
      if (ended.exit.failed()) note_failure(ended.exit.shell_status(), what + ".");
    } else if (ended.exit.failed()) {
      fail(ended.exit.shell_status(), what + ".");
    } else if (ended.stage == Stage::initialized) {
      fail(1, name(ended.rank) + " exited without calling MPI_Finalize.");
    } else {
      deserter_ = deserter_.value_or(ended.rank);
      check_deserter();
    }
    if (running_.empty()) fleet_->dismiss();
  }

  void limit_the_others(int first, std::optional<Seconds> limit) {
    if (!limit) return;
    loop_.after(*limit, [this, first, limit] {
      if (fleet_->is_dismissed() || interrupted_) return;
      fail(1, fmt::format("{} had not ended {} after {} did.\n-k allows longer, and -k -1 waits for ever.",
                          ranks_text({running_.begin(), running_.end()}), counted(limit->count(), "second"),
                          name(first)));
    });
  }

  // A program need not use MPI. But once one rank does, it would wait for ever for one that does not.
  void check_deserter() {
    if (uses_mpi_ && deserter_)
      fail(1, name(*deserter_) + " exited without calling MPI_Init, which other ranks wait in.");
  }

  void pass_on(int signal) { tell_all(Signal{signal}); }

  void interrupt(int signal) {
    if (concluded_) loop_.stop();
    if (std::exchange(interrupted_, true)) return fleet_->dismiss();
    note_failure(128 + signal, fmt::format("ending the job on signal {} ({}).", signal, ::strsignal(signal)));
    if (!started_) return fleet_->dismiss();
    pass_on(signal);
    loop_.after(grace, [this] { fleet_->dismiss(); });
  }

  void output_failed(int fault) {
    if (std::exchange(output_failed_, true)) return;
    if (fault != EPIPE)
      return fail(1, fmt::format("cannot write the ranks' output: {}.", std::strerror(fault)));
    // As any program ends whose reader has had enough.
    if (!std::exchange(failed_, true)) status_ = 128 + SIGPIPE;
    fleet_->dismiss();
  }

  void note_failure(int status, const std::string& message) {
    if (std::exchange(failed_, true)) return;
    status_ = status;
    console_.say(message);
  }

  void fail(int status, const std::string& message) {
    if (failed_) console_.say(message);
    note_failure(status, message);
    fleet_->dismiss();
  }

  void conclude() {
    concluded_ = true;
    // One who interrupts does not wait for a reader that has stalled.
    if (interrupted_) loop_.after(grace, [this] { loop_.stop(); });
    console_.flush([this] {
      if (started_) console_.print(statistics_text(settings_.statistics, figures_));
      console_.flush([this] { loop_.stop(); });
    });
  }

  const Plan& plan_;
  const Settings& settings_;
  EventLoop loop_;
  Console console_;
  std::optional<Fleet> fleet_;
  ProgressJudge judge_;
  std::vector<Sample> samples_;
  std::vector<RankFigures> figures_;
  std::set<int> running_;

  std::size_t ready_ = 0;
  std::size_t sampled_ = 0;
  std::size_t in_barrier_ = 0;
  KeyValues published_;
  std::string short_node_;
  std::optional<int> deserter_;
  bool has_waited_ = false;
  bool started_ = false;
  bool uses_mpi_ = false;
  bool interrupted_ = false;
  bool output_failed_ = false;
  bool failed_ = false;
  bool concluded_ = false;
  int status_ = 0;
};

}  // namespace

int supervise(const Plan& plan, const Settings& settings) {
  constexpr std::size_t own_files = 512;
  allow_open_files(2 * plan.nodes.size() + own_files);
  // Only for the ranks of a launcher that is killed. A shell that has exec'd mpirun may have left it
  // children, and those are not its to end.
  const bool inherited_children = has_children();
  adopt_orphans();
  Supervisor supervisor(plan, settings);
  const int status = supervisor.run();
  if (!inherited_children) LeftoverShmFiles().end_descendants();
  // The thread that writes cannot be joined.
  if (supervisor.is_writing()) ::_exit(status);
  return status;
}

}  // namespace berth::launch
