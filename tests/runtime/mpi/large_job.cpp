// Counts what MPI_Init costs one rank of a job on 64 nodes, and on 4,096. Only that rank exists. The
// launcher's PMI server answers for all others, with the values that this rank, or rank 0 before it, has put.
#include <fmt/format.h>
#include <malloc.h>
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/fd.hpp"
#include "launch/node/pmi_server.hpp"

namespace berth::launch {
namespace {

struct Job {
  int ranks = 2;
  std::string mapping = "(vector,(0,2,1)";
};

// Ranks 0 and 1 have a node each. The other nodes have 63 and 64 ranks in turn, so the mapping is long.
Job job_on(int nodes) {
  Job job;
  for (int node = 2; node < nodes; ++node) {
    job.mapping += fmt::format(",({},1,{})", node, 63 + node % 2);
    job.ranks += 63 + node % 2;
  }
  job.mapping += ")";
  return job;
}

struct Cost {
  int requests = 0;
  std::size_t heap_bytes = 0;
};

[[noreturn]] void be_rank(int rank, const Job& job, const Fd& socket) {
  ::setenv("PMI_FD", std::to_string(socket.get()).c_str(), 1);
  ::setenv("PMI_RANK", std::to_string(rank).c_str(), 1);
  ::setenv("PMI_SIZE", std::to_string(job.ranks).c_str(), 1);
  ::setenv("FI_PROVIDER", "tcp", 1);
  const auto heap_bytes = [] { return ::mallinfo2().uordblks + ::mallinfo2().hblkhd; };
  const std::size_t before = heap_bytes();
  MPI_Init(nullptr, nullptr);
  write_all(socket.get(), fmt::format("heap {}\n", heap_bytes() - before), "the launcher");
  ::_exit(0);
}

Cost start(int rank, const Job& job, PmiServer& server) {
  auto [ours, theirs] = socket_pair();
  const pid_t child = ::fork();
  if (child == 0) be_rank(rank, job, theirs);
  theirs = {};
  Cost cost;
  for (std::string line; cost.heap_bytes == 0; line.clear()) {
    while (!line.ends_with('\n')) line += read_up_to(ours.get(), 1, "the rank").at(0);
    if (line.starts_with("heap ")) {
      cost.heap_bytes = std::stoul(line.substr(5));
      continue;
    }
    ++cost.requests;
    PmiServer::Answer answer = server.handle(line, {});
    if (answer.event == PmiServer::Event::entered_barrier) answer.reply = PmiServer::barrier_reply;
    if (answer.event == PmiServer::Event::missed_key)
      answer.reply = server.reply_to_get(answer.key.substr(0, answer.key.rfind('-')) + "-0");
    if (answer.with_descriptors) answer.reply = server.reply_to_get("none");
    write_all(ours.get(), answer.reply, "the rank");
  }
  ::waitpid(child, nullptr, 0);
  return cost;
}

struct Costs {
  int ranks;
  Cost first_rank;
  Cost other_rank;
};

Costs costs_on(int nodes) {
  const Job job = job_on(nodes);
  PmiServer server(job.ranks, job.mapping, 0);
  server.expect_withheld_keys();
  const Costs costs{job.ranks, start(0, job, server), start(1, job, server)};
  fmt::print("{} nodes, {} ranks: {} PMI requests at rank 0 and {} elsewhere; {} KiB of heap\n", nodes,
             job.ranks, costs.first_rank.requests, costs.other_rank.requests,
             costs.other_rank.heap_bytes / 1024);
  std::fflush(stdout);
  return costs;
}

}  // namespace
}  // namespace berth::launch

int main() try {
  const auto small = berth::launch::costs_on(64);
  const auto large = berth::launch::costs_on(4096);
  const double bytes_per_rank =
      static_cast<double>(large.other_rank.heap_bytes - small.other_rank.heap_bytes) /
      (large.ranks - small.ranks);
  fmt::print("{:.1f} bytes for each further rank\n", bytes_per_rank);
  // A mapping that is long takes one more request. Rank 0 reads three reports from each node.
  const bool holds = bytes_per_rank < 20 && large.other_rank.requests <= small.other_rank.requests + 1 &&
                     large.first_rank.requests <= large.other_rank.requests + 3 * 4096;
  return holds ? 0 : 1;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "large_job: %s\n", fault.what());
  return 1;
}
