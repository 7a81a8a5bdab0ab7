#include "launch/exit_policy.hpp"

#include <csignal>

#include "tests/support/checks.hpp"

namespace berth::launch {
namespace {

struct JobWithCrash {
  EventLoop loop;
  RankMap rank_map{.nodes = {{.name = "a"}}, .node_of = {0, 0, 0}};
  std::string said;
  bool is_stopped = false;
  ExitPolicy policy{loop,
                    rank_map,
                    {},
                    {.say = [this](const std::string& message) { said += message; },
                     .stop_job =
                         [this] {
                           is_stopped = true;
                           loop.stop();
                         }}};
};

}  // namespace

TEST_CASE_FIXTURE(JobWithCrash, "a crash is the first failure, whatever fails while its stack is read") {
  policy.rank_crashed(2, std::chrono::hours(1));
  policy.rank_crashed(1, std::chrono::hours(1));
  policy.rank_exited({1, RankState::initialized, {.signal = SIGABRT}});
  policy.rank_aborted({0, 7});
  policy.fail(1, "the limit of -q");
  CHECK_FALSE(is_stopped);
  policy.rank_exited({2, RankState::initialized, {.signal = SIGSEGV}});
  CHECK(is_stopped);
  CHECK(policy.exit_status() == 128 + SIGSEGV);
  CHECK(said == "rank 2 on a was killed by signal 11 (Segmentation fault).");
}

TEST_CASE_FIXTURE(JobWithCrash, "a crashed rank that never exits holds back other failures only for a time") {
  policy.rank_crashed(2, std::chrono::milliseconds(0));
  policy.rank_aborted({0, 7});
  policy.rank_exited({1, RankState::initialized, {.code = 3}});
  loop.run();
  CHECK(policy.exit_status() == 7);
  CHECK(said == "rank 0 on a aborted the job with code 7.");
}

}  // namespace berth::launch
