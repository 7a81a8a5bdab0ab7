#include "launch/node/stacks/stack_text.hpp"
#include "launch/stack_collector.hpp"
#include "tests/support/checks.hpp"

namespace berth::launch {
namespace {

Frame program_frame(const std::string& function) { return {function, "a.c:1", "/bin/a"}; }
Frame mpi_frame(const std::string& function) { return {function, "", "/opt/berth/lib/libmpich.so.12"}; }
Frame libc_frame(const std::string& function) { return {function, "", "/lib/libc.so.6"}; }

ThreadStack main_thread(std::vector<Frame> frames) {
  frames.insert(frames.end(), {program_frame("main"), libc_frame(""), libc_frame("__libc_start_main"),
                               program_frame("_start")});
  return {frames};
}

struct TwoNodesWithStacks {
  EventLoop loop;
  RankMap rank_map{.nodes = {{.tasks = {{0}, {2}}}, {.tasks = {{1}, {3}}}}};
  int requests = 0;
  std::string said;
  bool has_gone_on = false;
  StackCollector collector{
      loop,
      rank_map,
      {.ask_nodes = [this] { ++requests; }, .say = [this](const std::string& text) { said += text; }}};

  void show() {
    collector.show([this] { has_gone_on = true; });
  }
};

}  // namespace

TEST_CASE("a stack ends at the user's MPI call, unless that has called the user's code again") {
  CHECK(stack_text({main_thread({libc_frame("poll"), mpi_frame("wait"), mpi_frame("PMPI_Recv")})},
                   "/bin/a") == "MPI_Recv\n    from main at a.c:1");
  CHECK(stack_text({main_thread({program_frame("add"), mpi_frame("combine"), mpi_frame("pmpi_reduce__")})},
                   "/bin/a") == "add at a.c:1\n    from MPI_REDUCE\n    from main at a.c:1");
}

TEST_CASE("of the other threads, only those in an MPI call are shown") {
  const ThreadStack computing{{program_frame("work"), libc_frame("start_thread")}};
  const ThreadStack progress{{mpi_frame("serve"), libc_frame("start_thread")}};
  const ThreadStack probing{{mpi_frame("PMPI_Probe"), program_frame("listen"), libc_frame("start_thread")}};
  CHECK(stack_text({main_thread({}), computing, progress, probing}, "/bin/a") ==
        "main at a.c:1\n  another thread: MPI_Probe\n    from listen at a.c:1");
}

TEST_CASE("a stack's text is bounded, and has no control characters") {
  CHECK(stack_text({{std::vector(200, program_frame("f\033")), true}}, "/bin/a") ==
        "f_ at a.c:1 (200 times)\n    from more calls, which are not shown");
  ThreadStack deep;
  for (int depth = 0; depth < 200; ++depth)
    deep.frames.push_back(program_frame(std::to_string(depth) + std::string(5000, 'f')));
  CHECK(stack_text({deep}, "/bin/a").size() < 16'000);
}

TEST_CASE_FIXTURE(TwoNodesWithStacks,
                  "alike stacks of all nodes are folded, and a crashed rank comes first") {
  collector.request();
  collector.request();
  CHECK(requests == 1);
  collector.receive(1, {{{"MPI_Recv", {1}}, {"crashed in f", {3}}}});
  show();
  CHECK_FALSE(has_gone_on);
  collector.receive(0, {{{"MPI_Recv", {2, 0}}}});
  CHECK(has_gone_on);
  CHECK(said == "the ranks' stacks, innermost call first:\nrank 3: crashed in f\nranks 0-2: MPI_Recv");
}

TEST_CASE_FIXTURE(TwoNodesWithStacks, "a node that sends no stacks does not keep the job from ending") {
  collector.request();
  collector.receive(0, {{{"MPI_Recv", {0, 2}}}});
  show();
  collector.give_up();
  CHECK(has_gone_on);
  collector.receive(1, {{{"too late", {1, 3}}}});
  show();
  CHECK(said.ends_with("\nranks 0, 2: MPI_Recv\nranks 1, 3: no stack: the node has not answered"));
}

TEST_CASE_FIXTURE(TwoNodesWithStacks, "a job that needs no stacks ends at once, and says nothing") {
  show();
  CHECK(has_gone_on);
  CHECK(said.empty());
}

}  // namespace berth::launch
