#include "launch/node/stacks/stack_reader.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "launch/node/stacks/stack_text.hpp"
#include "launch/node/stacks/tracing.hpp"
#include "launch/node/stacks/unwinder.hpp"

namespace berth::launch {
namespace {

constexpr std::chrono::seconds time_to_stop{1};
// No further rank is begun after this, so that what has been read is sent before the copy is killed.
constexpr auto time_to_unwind = Stacks::time_limit - std::chrono::seconds(1);
constexpr const char* out_of_time = "reading it took too long";

std::string no_stack(std::string_view cause) {
  return fmt::format("no stack: {}", printable(first_line(cause)));
}

Stacks no_stacks(const std::vector<RankProcess>& ranks, std::string_view cause) {
  Stacks stacks;
  for (const RankProcess& process : ranks) stacks.ranks_by_text[no_stack(cause)].push_back(process.rank);
  return stacks;
}

std::string read_stack(Unwinder& unwinder, pid_t process, const std::vector<pid_t>& stopped_threads) {
  if (stopped_threads.empty()) throw Error("the process does not stop. It may be waiting for a file system");
  std::error_code unreadable;
  const auto program = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), unreadable);
  // Valgrind runs the program on a simulated processor, so the real one has only Valgrind's own stack.
  if (program.parent_path().filename() == "valgrind") throw Error("it runs under Valgrind");
  return stack_text(unwinder.stacks_of(process, stopped_threads), program.native());
}

Stacks read_stacks(const std::vector<RankProcess>& ranks, std::chrono::steady_clock::time_point deadline) {
  Unwinder unwinder;
  Stacks stacks;
  const auto noting_errors = [&](const RankProcess& process, const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      // A rank that has ended meanwhile is left out, like those that ended before.
      if (is_alive(identify(process.pid)))
        stacks.ranks_by_text[no_stack(error.what())].push_back(process.rank);
    }
  };
  std::map<int, std::vector<pid_t>> threads;
  for (const RankProcess& process : ranks)
    noting_errors(process, [&] { threads.emplace(process.rank, interrupt_threads(process.pid)); });
  const auto stop_deadline = std::chrono::steady_clock::now() + time_to_stop;
  for (const RankProcess& process : ranks) {
    if (!threads.contains(process.rank)) continue;
    noting_errors(process, [&] {
      if (std::chrono::steady_clock::now() > deadline) throw Error(out_of_time);
      const std::string text =
          read_stack(unwinder, process.pid, await_stop(threads[process.rank], stop_deadline));
      stacks.ranks_by_text[text].push_back(process.rank);
    });
  }
  return stacks;
}

}  // namespace

StackReader::StackReader(EventLoop& loop, std::vector<RankProcess> ranks,
                         std::function<void(const Stacks&)> done)
    : ranks_(std::move(ranks)), done_(std::move(done)) {
  const auto work = [this, deadline = std::chrono::steady_clock::now() + time_to_unwind] {
    // Each thread that stops sends this signal, and the launcher's handler needs the launcher's descriptors.
    std::signal(SIGCHLD, SIG_DFL);
    try {
      return framed(read_stacks(ranks_, deadline));
    } catch (const Error& error) {
      return framed(no_stacks(ranks_, error.what()));
    }
  };
  try {
    task_.emplace(loop, work, [this](std::optional<std::string_view> message) {
      finish(message ? as<Stacks>(decode(*message)).value()
                     : no_stacks(ranks_, "the process that reads it has died"));
    });
    loop.after(Stacks::time_limit, [this] { finish(no_stacks(ranks_, out_of_time)); });
  } catch (const Error& error) {
    finish(no_stacks(ranks_, error.what()));
  }
}

void StackReader::finish(const Stacks& stacks) {
  if (is_done()) return;
  std::exchange(done_, nullptr)(stacks);
  task_.reset();
}

}  // namespace berth::launch
