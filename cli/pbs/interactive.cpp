#include "cli/pbs/interactive.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <future>
#include <thread>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

// Keeps the user's terminal in raw mode while this object lives, so that every key reaches the job.
class RawInput {
 public:
  RawInput() : is_terminal_(::tcgetattr(STDIN_FILENO, &saved_) == 0) {
    termios raw = saved_;
    ::cfmakeraw(&raw);
    if (is_terminal_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
  }
  RawInput(const RawInput&) = delete;
  RawInput& operator=(const RawInput&) = delete;
  ~RawInput() {
    if (is_terminal_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &saved_);
  }

 private:
  termios saved_{};
  bool is_terminal_;
};

// Returns nothing at the end of input, and an empty string if there is no input just now.
std::optional<std::string> read_some(int descriptor) {
  std::array<char, 4096> buffer{};
  const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
  if (count > 0) return std::string(buffer.data(), static_cast<std::size_t>(count));
  return count < 0 && errno == EAGAIN ? std::optional(std::string()) : std::nullopt;
}

Fd catch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGWINCH}) sigaddset(&signals, signal);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(::signalfd(-1, &signals, SFD_CLOEXEC));
}

class Session {
 public:
  explicit Session(JobControlEngine& engine)
      : engine_(engine), master_(open_file("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK)) {
    if (::unlockpt(master_.get()) != 0) throw_errno("make a terminal");
    slave_ = open_slave();
    if (termios modes{}; ::tcgetattr(STDIN_FILENO, &modes) == 0) ::tcsetattr(slave_.get(), TCSANOW, &modes);
    copy_window_size();
  }

  std::string terminal() const { return ::ptsname(master_.get()); }

  // Copies input and output until the job closes its terminal. Returns false if `job_over` becomes readable
  // before the job has started.
  bool relay(const std::string& id, const Fd& job_over) {
    for (;;) {
      const bool started = raw_.has_value();
      std::array<pollfd, 4> watched = {
          {{signals_.get(), POLLIN},
           {master_.get(), static_cast<short>(typed_.empty() ? POLLIN : POLLIN | POLLOUT)},
           {started && input_open_ && typed_.empty() ? STDIN_FILENO : -1, POLLIN},
           {started ? -1 : job_over.get(), POLLIN}}};
      constexpr int end_of_input_interval_ms = 100;
      if (::poll(watched.data(), watched.size(), input_open_ ? -1 : end_of_input_interval_ms) == 0)
        repeat_end_of_input();
      const auto [signal, terminal, keys, over] = watched;
      if (signal.revents != 0) take_signal(id);
      if (terminal.revents != 0 && !exchange_with_job()) return true;
      if (keys.revents != 0) take_input();
      if (over.revents != 0 && !raw_) return false;
    }
  }

 private:
  Fd open_slave() const { return open_file(terminal(), O_RDWR | O_NOCTTY); }

  void copy_window_size() const {
    if (winsize size{}; ::ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
      ::ioctl(master_.get(), TIOCSWINSZ, &size);
  }

  void take_signal(const std::string& id) {
    signalfd_siginfo caught{};
    if (::read(signals_.get(), &caught, sizeof caught) < 0) throw_errno("read a signal");
    if (caught.ssi_signo == SIGWINCH) return copy_window_size();
    engine_.cancel({id}, usual_grace);
  }

  void take_input() {
    const auto keys = read_some(STDIN_FILENO);
    input_open_ = keys.has_value();
    typed_ = keys.value_or("");
  }

  // A shell that changes the terminal's mode loses an end of input that was typed ahead.
  void repeat_end_of_input() {
    const Fd slave = open_slave();
    termios modes{};
    if (int unread = 0;
        ::ioctl(slave.get(), FIONREAD, &unread) == 0 && unread == 0 && ::tcgetattr(slave.get(), &modes) == 0)
      typed_ = static_cast<char>(modes.c_cc[VEOF]);
  }

  bool exchange_with_job() {
    if (const ssize_t sent = ::write(master_.get(), typed_.data(), typed_.size()); sent > 0)
      typed_.erase(0, static_cast<std::size_t>(sent));
    const auto output = read_some(master_.get());
    if (!output) return false;
    if (!raw_) {
      raw_.emplace();
      // The job holds it open now, so its end shows here as the end of output.
      slave_ = {};
    }
    write_all(STDOUT_FILENO, *output, "the job's output");
    return true;
  }

  JobControlEngine& engine_;
  Fd signals_ = catch_signals();
  Fd master_;
  Fd slave_;
  std::optional<RawInput> raw_;
  std::string typed_;
  bool input_open_ = true;
};

}  // namespace

int run_interactive(JobControlEngine& engine, JobSpec spec) {
  std::optional<Session> session(std::in_place, engine);
  spec.terminal = session->terminal();
  spec.submitter = identify(::getpid());
  if (const auto type = variable("TERM")) spec.environment.emplace("TERM", *type);
  const std::string id = engine.submit(spec);
  write_all(STDOUT_FILENO, fmt::format("qsub: waiting for job {} to start\n", id), "the job's output");

  auto [job_over, notifier] = socket_pair();
  std::packaged_task<Job(Fd)> await_end(
      [id](Fd /*closed_on_return*/) { return open_engine()->wait_for(id); });
  std::future<Job> ended = await_end.get_future();
  std::thread(std::move(await_end), std::move(notifier)).detach();
  const bool started = session->relay(id, job_over);
  session.reset();
  if (!started) {
    report("qsub", fmt::format("job {} apparently deleted\n{}", id, ended.get().comment));
    return 1;
  }
  ended.wait();
  fmt::print("\nqsub: job {} completed\n", id);
  return 0;
}

}  // namespace berth::cli
