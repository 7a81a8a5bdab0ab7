#include "queue/server/shepherd.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/process.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/affinity.hpp"
#include "nodeagent/agent.hpp"
#include "nodeagent/grant_environment.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/job_environment.hpp"
#include "queue/job_mail.hpp"
#include "queue/server/job_limits.hpp"

namespace berth {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResourceUse, cpu_time, memory, virtual_memory)
}  // namespace berth

namespace berth::embedded {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobOutcome, began, exit_status, comment, cpu_time, time,
                                                memory, virtual_memory, must_rerun)

namespace {
namespace fs = std::filesystem;

constexpr int control_descriptor = 4;
constexpr int job_data_descriptor = 5;
constexpr std::chrono::milliseconds shortest_sampling_interval{200};

fs::path script_file(const Home& home, JobKey job) { return home.spool(job) / "script"; }
fs::path control_file(const Home& home, JobKey job) { return home.spool(job) / "control"; }
fs::path use_file(const Home& home, JobKey job) { return home.spool(job) / "use"; }
fs::path reason_file(const Home& home, JobKey job) { return home.spool(job) / "reason"; }
fs::path outcome_file(const Home& home, JobKey job) { return home.spool(job) / "ending"; }

// Retries until the disk has space. Otherwise a full disk would make the job count as lost.
void write_outcome(const Home& home, JobKey job, const JobOutcome& outcome) {
  for (;; std::this_thread::sleep_for(Seconds(1))) {
    try {
      return write_file(outcome_file(home, job), encode(outcome));
    } catch (const DiskFull&) {
      continue;
    }
  }
}

class Shepherd {
 public:
  Shepherd(Home home, Job job, JobSpec spec, std::string notice)
      : home_(std::move(home)), job_(std::move(job)), spec_(std::move(spec)), notice_(std::move(notice)) {}

  JobOutcome run() {
    loop_.on_signals({SIGTERM}, [this](int) { cancel("Ended by SIGTERM to its shepherd.", usual_grace); });
    loop_.on_signals({SIGCHLD}, [this](int) { reap(); });
    if (read_up_to(STDIN_FILENO, 1, "the server's word").empty()) return {.began = false};
    adopt_orphans();
    mark_descendants();
    mail("b", "Begun execution");
    try {
      start_script();
      await_requests(Fd(control_descriptor));
      loop_.run();
    } catch (const std::exception& fault) {
      outcome_.exit_status = exit_status::not_started;
      outcome_.comment = std::string("The job could not start: ") + fault.what();
      tell_user(outcome_.comment);
    }
    leftovers_.end_descendants();
    const ResourceUse& use = container_.finish();
    outcome_.cpu_time = use.cpu_time;
    outcome_.memory = use.memory;
    outcome_.virtual_memory = use.virtual_memory;
    return outcome_;
  }

  void mail_outcome() const {
    mail(fmt::format("e{}{}", outcome_.exit_status != 0 ? "f" : "", outcome_.comment.empty() ? "" : "a"),
         fmt::format("Execution terminated\nExit_status={}\n{}", outcome_.exit_status, outcome_.comment));
  }

 private:
  using Clock = std::chrono::steady_clock;

  Fd open_stream(const std::string& path) const {
    return open_file(
        path, O_WRONLY | O_CREAT | (spec_.lsf || job_.has_run_before ? 0 : O_TRUNC) | O_APPEND | O_NOCTTY,
        0666);
  }

  void attach_terminal() {
    Fd terminal = open_file(spec_.terminal, O_RDWR | O_NOCTTY);
    // The submitter is checked after the terminal is open, because once that qsub has gone, the terminal's
    // name may be given to someone else.
    Fd submitter = open_process(spec_.submitter);
    if (!submitter) throw Error("the qsub -I that asked for it has gone.");
    errors_ = std::move(terminal);
    loop_.when_readable(std::move(submitter), [this](Fd) { cancel("Its qsub -I has gone.", usual_grace); });
    write_all(errors_.get(), fmt::format("qsub: job {} ready\n\n", job_.id), "its terminal");
  }

  void start_script() {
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
    command.environment["BERTH_HOME"] = home_.root;
    command.environment["BERTH_ENGINE"] = "embedded";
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
      write_file(use_file(home_, job_.key), encode(use));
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
    signal_descendants(number);
    if (number != SIGCONT || !clock_stopped_at_) return;
    began_ += Clock::now() - *std::exchange(clock_stopped_at_, std::nullopt);
    if (walltime_ > Seconds{}) set_walltime(walltime_);
  }

  // The scheduler's reason for ending the job, if it has left one. The user is told it too.
  std::optional<std::string> take_reason() {
    const fs::path file = reason_file(home_, job_.key);
    if (cancelled_ || !fs::exists(file)) return std::nullopt;
    std::string reason = read_file(file);
    tell_user(reason);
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
    reporting_faults("job " + job_.id, [&] { send_job_mail(job_, points, news); });
  }

  void tell_user(const std::string& text) const {
    if (!errors_) return;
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
    loop_.after(grace, [] { signal_descendants(SIGKILL); });
    outcome_.must_rerun = false;
    if (std::exchange(cancelled_, true)) return;
    outcome_.comment = why;
    leftovers_.add_used_by_descendants();

    signal_descendants(SIGTERM);
    // A suspended job must be continued, or it could not act on the SIGTERM.
    signal_descendants(SIGCONT);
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
  Request request_ = parse_resource_list(job_.resources);
  JobContainer container_{request_.total_memory()};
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

void WaitingShepherd::begin() const { write_all(start_socket.get(), "!", "the job's shepherd"); }

WaitingShepherd start_shepherd(const Home& home, const Job& job, JobSpec spec, const Grant& grant,
                               const Fd& pinned_cores) {
  make_private_directory(home.spool(job.key));
  // The shepherd inherits this lock. If a server died in the middle of starting this job, the lock makes the
  // new start wait until that server's shepherd has exited.
  const Fd spool = lock(open_file(home.spool(job.key), O_RDONLY | O_DIRECTORY), home.spool(job.key));
  fs::remove(outcome_file(home, job.key));
  fs::remove(use_file(home, job.key));
  fs::remove(reason_file(home, job.key));
  // The server writes these files, because a full disk then leaves the job waiting. In the shepherd, it would
  // make the job fail.
  write_file(script_file(home, job.key), spec.script, 0700);
  write_file(home.node_file(job.key), node_file_text(job));
  if (const std::string gpus = gpu_file_text(job); !gpus.empty())
    write_file(gpu_file_beside(home.node_file(job.key)), gpus);
  const EnvironmentChange change = grant_environment(grant, spec.environment);
  change.apply_to(spec.environment);
  const Fd job_data =
      memory_file(encode({{"job", job}, {"spec", spec}, {"notice", change.notice}, {"cpus", grant.cpus}}));

  fs::remove(control_file(home, job.key));
  if (::mkfifo(control_file(home, job.key).c_str(), 0600) != 0)
    throw_errno("make " + control_file(home, job.key).string());
  // The FIFO is opened for reading and writing. It then keeps what is written before the shepherd reads, and
  // never reports an end of file.
  const Fd control = open_file(control_file(home, job.key), O_RDWR | O_NONBLOCK);

  auto [start_socket, shepherd_end] = socket_pair();
  const Fd in_use = home.mark_in_use();
  std::vector descriptors = {shepherd_end.get(), 1,           2, spool.get(), control.get(),
                             job_data.get(),     in_use.get()};
  // spawn() moves them in order, so this one must not have a number that an earlier one is about to get.
  const Fd pins(pinned_cores ? ::fcntl(pinned_cores.get(), F_DUPFD_CLOEXEC, descriptors.size()) : -1);
  if (pins) descriptors.push_back(pins.get());
  const pid_t pid = spawn({.arguments = {berth_program(), "queue", "shepherd", short_id(job.key)},
                           .descriptors = descriptors,
                           .blocked_signals = {SIGTERM},
                           .new_session = true});
  return {identify(pid), std::move(start_socket)};
}

void tell_shepherd(const Home& home, JobKey job, ShepherdRequest request) {
  const Fd control(::open(control_file(home, job).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  if (!control && (errno == ENXIO || errno == ENOENT)) return;
  if (!control || (::write(control.get(), &request, sizeof request) < 0 && errno != EPIPE))
    throw_errno("reach the job's shepherd");
}

void leave_reason(const Home& home, JobKey job, const std::string& reason) {
  write_file(reason_file(home, job), reason);
}

ResourceUse read_use(const Home& home, JobKey job) {
  ResourceUse use;
  if (fs::exists(use_file(home, job)))
    reporting_faults("queue", [&] { use = decode(read_file(use_file(home, job))).get<ResourceUse>(); });
  return use;
}

void note_use(Job& job, const ResourceUse& use) {
  job.cpu_time = use.cpu_time;
  job.memory = use.memory;
  job.virtual_memory = use.virtual_memory;
}

std::optional<JobOutcome> read_outcome(const Home& home, JobKey job) {
  std::optional<JobOutcome> outcome;
  if (fs::exists(outcome_file(home, job))) {
    reporting_faults("queue",
                     [&] { outcome = decode(read_file(outcome_file(home, job))).get<JobOutcome>(); });
  }
  return outcome;
}

void flush_outcome(const Home& home, JobKey job) {
  for (const fs::path& path : {outcome_file(home, job), home.spool(job), home.spools(), home.root})
    flush_to_disk(path);
}

void run_shepherd(const Home& home, JobKey key) {
  const pid_t server = ::getppid();
  const Json job_data =
      decode(read_all(Fd(job_data_descriptor).get(), "the shepherd's job", longest_message));
  const auto job = job_data.at("job").get<Job>();
  bind_to(job_data.at("cpus"));
  Shepherd shepherd(home, job, job_data.at("spec").get<JobSpec>(), job_data.at("notice"));
  JobOutcome outcome = shepherd.run();
  outcome.time = seconds_now();
  ::umask(077);
  write_outcome(home, key, outcome);
  // A running server saves the end and releases the grants. Doing that here too would slow every job down.
  const bool server_is_gone = ::getppid() != server;
  if (!outcome.began || (!server_is_gone && job.mail_points.empty())) return;
  flush_outcome(home, key);
  if (!outcome.must_rerun) shepherd.mail_outcome();
  if (!server_is_gone) return;
  for (const ExecHost& host : job.hosts) {
    reporting_faults("job " + job.id,
                     [&] { Agent(home.root, host.name).release(job.id, {.processes_are_gone = true}); });
  }
}

}  // namespace berth::embedded
