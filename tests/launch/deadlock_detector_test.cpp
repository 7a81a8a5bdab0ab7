#include "launch/deadlock_detector.hpp"

#include "tests/support/checks.hpp"

namespace berth::launch {
namespace {

struct TwoNodes {
  RankMap rank_map{.nodes = {{.name = "a"}, {.name = "b"}}};
  Timeouts timeouts{.node = Seconds{10}};
  std::vector<ProgressSample> round = {
      {.sent = 2, .received = 1, .monitored = true, .waits = {{0, "for 1"}}},
      {.sent = 1, .received = 2, .monitored = true, .waits = {{1, "for 0"}}}};

  // The first verdict on so many rounds, each changed by `step`.
  std::string verdict(
      int rounds, const std::function<void()>& step = [] {}) const {
    DeadlockDetector judge(rank_map, timeouts);
    for (int count = 0; count < rounds; ++count) {
      step();
      if (const auto found = judge.judge(round)) return *found;
    }
    return "none";
  }
};

}  // namespace

TEST_CASE_FIXTURE(TwoNodes, "a deadlock needs every rank seen blocked twice after the last packet") {
  CHECK(verdict(2) == "none");
  CHECK(verdict(3).ends_with("no message is in flight.\nrank 0 on a: for 1\nrank 1 on b: for 0"));
}

TEST_CASE_FIXTURE(TwoNodes, "a job with a rank that computes, or with packets that move, is left alone") {
  CHECK(verdict(1000, [&] { ++round[0].sent, ++round[1].received; }) == "none");
  round[1].waits.clear();
  CHECK(verdict(1000) == "none");
  timeouts.quiescence = Seconds{100};
  CHECK(verdict(1000).starts_with("no MPI progress in 100 seconds"));
}

TEST_CASE_FIXTURE(TwoNodes, "a packet in flight is no deadlock, but it must arrive within the timeout") {
  ++round[0].sent;
  CHECK(verdict(20) == "none");
  CHECK(verdict(21).find("A node seems cut off") != std::string::npos);
  timeouts.node.reset();
  CHECK(verdict(1000) == "none");
}

}  // namespace berth::launch
