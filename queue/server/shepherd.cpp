#include "queue/server/shepherd.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/process.hpp"
#include "managers/grant_file.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/affinity.hpp"
#include "nodeagent/agent.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/job_environment.hpp"
#include "queue/job_mail.hpp"
#include "queue/server/job_limits.hpp"
#include "queue/server/spool.hpp"

namespace berth::embedded {
namespace {

constexpr std::chrono::milliseconds shortest_sampling_interval{200};

// A job's owner can make the shepherd block for ever, for example with an error file that is a pipe which
// nobody reads. On the shared queue, the job would then keep its cores past its walltime and any qdel. So if
// a Watchdog lives longer than its limit, SIGALRM kills the shepherd, and the server reports the job as lost.
class Watchdog {
 public:
  Watchdog(const Home& home, Seconds limit)
      : earlier_(::alarm(home.is_shared ? static_cast<unsigned>(limit.count()) : 0)) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { ::alarm(earlier_); }

 private:
  unsigned earlier_;
};

class Shepherd {
 public:
  Shepherd(Home home, const Json& job_data, Preparation preparation)
      : home_(std::move(home)),
        job_(job_data.at("job").get<Job>()),
        spec_(job_data.at("spec").get<JobSpec>()),
        notice_(job_data.at("notice")),
        tempdirs_(job_data.value("tempdirs", std::vector<std::string>{})),
        preparation_fault_(std::move(preparation.fault)),
        container_(request_.total_memory(), std::move(preparation.cgroup)) {}

  const Job& job() const { return job_; }

  JobOutcome run() {
    loop_.on_signals({SIGTERM}, [this](int) { cancel("Ended by SIGTERM to its shepherd.", usual_grace); });
    loop_.on_signals({SIGCHLD}, [this](int) { reap(); });
    if (read_up_to(shepherd_descriptor::start, 1, "the server's word").empty()) return {.began = false};
    adopt_orphans();
    mark_descendants();
    try {
      if (!preparation_fault_.empty()) throw Error(preparation_fault_);
      mail("b", "Begun execution");
      start_script();
      await_requests(Fd(shepherd_descriptor::control));
      loop_.run();
    } catch (const std::exception& fault) {
      outcome_.exit_status = exit_status::not_started;
      outcome_.comment = std::string("The job could not start: ") + fault.what();
      tell_user(outcome_.comment);
    }
    end_processes();
    const ResourceUse& use = container_.finish();
    outcome_.cpu_time = use.cpu_time;
    outcome_.memory = use.memory;
    outcome_.virtual_memory = use.virtual_memory;
    return outcome_;
  }

  void mail_outcome() const {
    // The shepherd has not become the job's user, so it must not run sendmail with that user's addresses.
    if (!preparation_fault_.empty()) return;
    mail(fmt::format("e{}{}", outcome_.exit_status != 0 ? "f" : "", outcome_.comment.empty() ? "" : "a"),
         fmt::format("Execution terminated\nExit_status={}\n{}", outcome_.exit_status, outcome_.comment));
  }

 private:
  using Clock = std::chrono::steady_clock;

  Fd open_stream(const std::string& path) const {
    // The shared queue does not wait for a FIFO to get a reader.
    Fd stream = open_file(path,
                          O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | (home_.is_shared ? O_NONBLOCK : 0) |
                              (spec_.lsf || job_.has_run_before ? 0 : O_TRUNC),
                          0666);
    ::fcntl(stream.get(), F_SETFL, O_APPEND);
    return stream;
  }

  void attach_terminal() {
    Fd terminal = open_file(spec_.terminal, O_RDWR | O_NOCTTY);
    // The submitter is checked after the terminal is open, because once that qsub has gone, the terminal's
    // name may be given to someone else.
    if (!is_alive(spec_.submitter)) throw Error("the qsub -I that asked for it has gone.");
    errors_ = std::move(terminal);
    loop_.when_ended(spec_.submitter, [this] { cancel("Its qsub -I has gone.", usual_grace); });
    write_all(errors_.get(), fmt::format("qsub: job {} ready\n\n", job_.id), "its terminal");
  }

  void end_processes() {
    // The kernel can take minutes to free a terabyte.
    const Watchdog watchdog(home_, std::chrono::minutes(10));
    if (has_children()) {
      leftovers_.add_used_by_descendants();
      container_.signal(SIGKILL);
    }
    leftovers_.end_descendants();
  }

  void start_script() {
    // This leaves time for a home directory to be mounted.
    const Watchdog watchdog(home_, std::chrono::minutes(2));
    if (home_.is_shared) {
      for (const std::string& tempdir : tempdirs_) make_tempdir(tempdir, {});
    }
    ::umask(spec_.umask);
    Fd input;
    Fd output;
    if (job_.interactive) {
      attach_terminal();
    } else {
      errors_ = open_stream(job_.join == Join::into_output ? job_.output_path : job_.error_path);
      if (job_.join == Join::none) output = open_stream(job_.output_path);
      input = open_file("/dev/null", O_RDONLY);
    }
    if (::chdir(spec_.directory.c_str()) != 0) throw_errno("enter " + spec_.directory);

    Command command{
        .arguments = job_command(job_, spec_, script_file(home_, job_.key)),
        .environment = job_environment(job_, spec_, home_.node_file(job_.key)),
        .descriptors = {(input ? input : errors_).get(), (output ? output : errors_).get(), errors_.get()},
        .new_process_group = !job_.interactive};
    if (home_.is_shared) {
      command.environment[grant_directory_variable] = grant_directory(home_, job_.key);
    } else {
      command.environment["BERTH_HOME"] = home_.root;
    }
    command.environment["BERTH_ENGINE"] = to_string(home_.is_shared ? Manager::local : Manager::embedded);
    if (!notice_.empty()) tell_user(notice_);

    try {
      script_ = container_.start(command);
    } catch (const Error& fault) {
      throw Error(fault.what(), spec_.shell.empty() ? "Check the script's #! line." : "");
    }
    began_ = Clock::now();
    if (request_.walltime) set_walltime(*request_.walltime);
    loop_.after(shortest_sampling_interval, [this] { sample(); });
  }

  // qalter and a resumption call this again. The timers that were set earlier then do nothing.
  void set_walltime(Seconds walltime) {
    if (std::exchange(walltime_, walltime) != walltime) has_had_signal_ = false;
    const int generation = ++timer_generation_;
    const auto at = [&](Seconds since_start, const std::function<void()>& action) {
      loop_.after(std::chrono::ceil<std::chrono::milliseconds>(began_ + since_start - Clock::now()),
                  [this, generation, action] {
                    if (generation == timer_generation_ && !clock_stopped_at_ && !cancelled_) action();
                  });
    };
    at(walltime, [this] {
      end_at_limit({exit_status::over_walltime, "Killed at its walltime of " + clock_text(walltime_) + "."},
                   usual_grace);
    });
    if (const auto& signal = request_.signal; signal && !has_had_signal_) {
      at(walltime - signal->before_end, [this, number = signal->number] {
        has_had_signal_ = true;
        send_signal(number);
      });
    }
  }

  // The next sample waits a hundred times as long as this one took, up to ten seconds, so that sampling uses
  // about 1% of a core.
  void sample() {
    const auto began = Clock::now();
    const ResourceUse& use = container_.measure();
    const auto cost = std::chrono::ceil<std::chrono::milliseconds>(100 * (Clock::now() - began));
    // A job that is over its memory is killed at once. During a grace period it could take other jobs'
    // memory.
    if (const auto limit = exceeded_limit(request_, container_, use))
      end_at_limit(*limit, limit->exit_status == exit_status::over_memory ? Seconds{} : usual_grace);
    report_use(use);
    const bool is_young = began - began_ < Seconds(1);
    const std::chrono::milliseconds interval =
        container_.memory_limit() || is_young ? shortest_sampling_interval : Seconds(1);
    loop_.after(std::clamp<std::chrono::milliseconds>(cost, interval, Seconds(10)), [this] { sample(); });
  }

  void report_use(const ResourceUse& use) {
    if (use == reported_use_) return;
    try {
      write_use(home_, job_.key, use);
      reported_use_ = use;
    } catch (const Error&) {
      // Only qstat needs the file, so the job goes on without it. The next sample tries again.
    }
  }

  void end_at_limit(const ExceededLimit& limit, Seconds grace) {
    if (cancelled_) return;
    limit_status_ = limit.exit_status;
    tell_user(limit.message);
    cancel(limit.message, grace);
  }

  void send_signal(int number) {
    leftovers_.add_used_by_descendants();
    container_.signal(number);
    if (number != SIGCONT || !clock_stopped_at_) return;
    began_ += Clock::now() - *std::exchange(clock_stopped_at_, std::nullopt);
    if (walltime_ > Seconds{}) set_walltime(walltime_);
  }

  // The scheduler's reason for ending the job, if it has left one. The user is told it too.
  std::optional<std::string> take_reason() {
    auto reason = cancelled_ ? std::nullopt : read_reason(home_, job_.key);
    if (reason) tell_user(*reason);
    return reason;
  }

  void await_requests(Fd control) {
    loop_.when_readable(std::move(control), [this](Fd ready) {
      for (ShepherdRequest request{}; ::read(ready.get(), &request, sizeof request) == sizeof request;) {
        switch (request.action) {
          case ShepherdRequest::cancel:
            cancel(take_reason().value_or("Deleted with qdel."), Seconds(request.value));
            break;
          case ShepherdRequest::stop_clock:
            clock_stopped_at_ = clock_stopped_at_.value_or(Clock::now());
            break;
          case ShepherdRequest::signal: send_signal(static_cast<int>(request.value)); break;
          case ShepherdRequest::rerun: rerun(Seconds(request.value)); break;
          case ShepherdRequest::walltime: set_walltime(Seconds(request.value)); break;
        }
      }
      await_requests(std::move(ready));
    });
  }

  void mail(std::string_view points, std::string_view news) const {
    const Watchdog watchdog(home_, std::chrono::minutes(1));
    reporting_faults("job " + job_.id, [&] { send_job_mail(job_, points, news); });
  }

  void tell_user(const std::string& text) const {
    if (!errors_) return;
    const Watchdog watchdog(home_, Seconds(5));
    reporting_faults("job " + job_.id,
                     [&] { write_all(errors_.get(), "berth: " + text + "\n", "its error file"); });
  }

  void rerun(Seconds grace) {
    if (cancelled_) return;
    const auto reason = take_reason();
    if (!reason) tell_user("Ended by qrerun, to run again.");
    cancel(reason.value_or("Ended by qrerun."), grace);
    outcome_.must_rerun = true;
  }

  // A second call, with a shorter grace, brings the SIGKILL forward.
  void cancel(const std::string& why, Seconds grace) {
    loop_.after(grace, [this] { container_.signal(SIGKILL); });
    outcome_.must_rerun = false;
    if (std::exchange(cancelled_, true)) return;
    outcome_.comment = why;
    leftovers_.add_used_by_descendants();

    container_.signal(SIGTERM);
    // A suspended job must be continued, or it could not act on the SIGTERM.
    container_.signal(SIGCONT);
  }

  void reap() {
    while (const auto child = reap_child()) {
      if (child->pid != script_) continue;
      script_ = 0;
      const Exit exit = child->exit;
      // The kernel may have ended the job at one of its limits since the last sample.
      if (container_.was_killed_at_limit() || (request_.cput && (exit.signal != 0 || exit.code != 0))) {
        if (const auto limit = exceeded_limit(request_, container_, container_.measure()))
          end_at_limit(*limit, {});
      }
      outcome_.exit_status =
          limit_status_.value_or(exit.signal != 0 ? exit_status::signal_base + exit.signal : exit.code);
    }
    // When a job is cancelled, the script's children get the rest of the delay to clean up.
    if (script_ == 0 && (!cancelled_ || !has_children())) loop_.stop();
  }

  Home home_;
  Job job_;
  JobSpec spec_;
  std::string notice_;
  std::vector<std::string> tempdirs_;
  std::string preparation_fault_;
  Request request_ = parse_resource_list(job_.resources);
  JobContainer container_;
  ResourceUse reported_use_;
  EventLoop loop_;
  Fd errors_;
  pid_t script_ = 0;
  Clock::time_point began_;
  Seconds walltime_{};
  std::optional<Clock::time_point> clock_stopped_at_;
  int timer_generation_ = 0;
  bool has_had_signal_ = false;
  bool cancelled_ = false;
  // The job's exit status, if it has been ended for passing a limit.
  std::optional<int> limit_status_;
  LeftoverShmFiles leftovers_;
  JobOutcome outcome_;
};

}  // namespace

void run_shepherd(const Home& home, JobKey key, Preparation preparation) {
  const pid_t parent = ::getppid();
  const Json job_data =
      decode(read_all(Fd(shepherd_descriptor::job_data).get(), "the shepherd's job", longest_message));
  bind_to(job_data.at("cpus"));
  Shepherd shepherd(home, job_data, std::move(preparation));
  const Job& job = shepherd.job();
  JobOutcome outcome = shepherd.run();
  outcome.time = seconds_now();
  ::umask(077);
  write_outcome(home, key, outcome);
  // A running server saves the end and releases the grants. Doing that here too would slow every job down.
  // The parent is the server, or else the starter, which ends with it.
  const bool server_is_gone = ::getppid() != parent;
  if (!outcome.began || (!server_is_gone && job.mail_points.empty())) return;
  flush_outcome(home, key);
  if (!outcome.must_rerun) shepherd.mail_outcome();
  if (!server_is_gone || home.is_shared) return;
  for (const ExecHost& host : job.hosts) {
    reporting_faults("job " + job.id,
                     [&] { Agent(home.root, host.name).release(job.id, {.processes_are_gone = true}); });
  }
}

}  // namespace berth::embedded
