#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "nodeagent/agent.hpp"
#include "tests/nodeagent/support.hpp"

namespace berth {
namespace {

// Runs the call in a child, which is killed at that entry to or exit from a system call. False if it was.
bool finishes_within(int stops, const std::function<void()>& call) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    ::raise(SIGSTOP);
    call();
    ::_exit(0);
  }
  int status = 0;
  for (; ::waitpid(child, &status, 0) == child && WIFSTOPPED(status); --stops) {
    if (stops == 0) ::kill(child, SIGKILL);
    ::ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
  }
  REQUIRE((WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0));
  return WIFEXITED(status);
}

// A node, and the grants that it should have.
class Model {
 public:
  explicit Model(Machine machine) : machine_(std::move(machine)) {}

  bool reserve(const std::string& job, const Claim& claim, int stops) {
    const auto call = [&] { return agent().reserve(job, claim, machine_, {.roots = {scratch_.path}}); };
    const bool finished = finishes_within(stops, call);
    // The engine repeats a call that was killed, or gives the job up.
    if (!finished && stops % 2 == 0) {
      agent().release(job);
    } else if (const auto answer = call(); std::holds_alternative<Grant>(answer)) {
      held_[job] = std::get<Grant>(answer);
    } else {
      CHECK_FALSE(held_.empty());
    }
    return finished;
  }

  bool release(const std::string& job, int stops) {
    std::filesystem::create_directories(held_.at(job).tempdir / "left/behind");
    const bool finished = finishes_within(stops, [&] { agent().release(job); });
    // Nobody repeats it. The next call must finish it, unless it had changed nothing yet.
    agent().reap();
    if (agent().grant_of(job)) {
      CHECK_FALSE(finished);
      CHECK(std::filesystem::exists(held_.at(job).tempdir / "left/behind"));
    } else {
      held_.erase(job);
    }
    return finished;
  }

  void check() const {
    const Agent node = agent();
    std::set<CoreId> cores;
    ContextsByUnit contexts;
    std::set<std::filesystem::path> tempdirs;
    for (const auto& [job, grant] : held_) {
      CHECK(node.grant_of(job) == grant);
      for (const CoreId core : grant.cores) CHECK(cores.insert(core).second);
      for (const auto& [unit, count] : grant.contexts)
        CHECK((contexts[unit] += count) <= machine_.units.at(static_cast<std::size_t>(unit)).contexts);
      tempdirs.insert(grant.tempdir);
    }
    CHECK(node.jobs().size() == held_.size());
    CHECK(node.node_usage(machine_.units).cores == cores);
    CHECK(node.node_usage(machine_.units).granted == contexts);
    CHECK(std::set<std::filesystem::path>(std::filesystem::directory_iterator(scratch_.path), {}) ==
          tempdirs);
  }

  bool holds(const std::string& job) const { return held_.contains(job); }

 private:
  // A connection to SQLite must not cross a fork, so none is kept.
  Agent agent() const { return {home_.path, "n1"}; }

  test::ScratchDirectory home_;
  test::ScratchDirectory scratch_;
  Machine machine_;
  std::map<std::string, Grant> held_;
};

}  // namespace

TEST_CASE("random reserves, releases and kills never grant anything twice, and leak nothing") {
  std::map<bool, int> outcomes;
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    Model model(test::machine_with(dice.between(8, 24), seed % 2 == 0 ? std::vector{4} : std::vector{4, 16}));
    for (int step = 0; step < 60; ++step) {
      CAPTURE(step);
      const std::string job = std::to_string(dice.between(1, 7));
      const int stops = dice.between(1, 600);
      const Claim claim{Slots{dice.between(1, 4)}, dice.one_in(12), !dice.one_in(4), !dice.one_in(6)};
      ++outcomes[model.holds(job) ? model.release(job, stops) : model.reserve(job, claim, stops)];
      model.check();
    }
  }
  CHECK(outcomes[false] > 100);
  CHECK(outcomes[true] > 10);
}

}  // namespace berth
