#include "runtime/bootstrap/process.hpp"

#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "runtime/bootstrap/choose_driver.hpp"

namespace berth::runtime {

struct ProcessState {
  Process* process;
  bool is_finalized;
};

// Both libraries contain this file's code, and the dynamic loader binds them to one copy of this variable.
extern "C" {
[[gnu::visibility("default")]] inline ProcessState berth_process_state{};
}

namespace {

// A launcher reads the output through a pipe, where lines would wait in stdio's buffer and be lost in a
// crash.
void buffer_output_by_line() {
  struct stat output {};
  if (::fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode) && ::__fbufsize(stdout) != 1)
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

}  // namespace

Process& Process::acquire() {
  auto& [process, is_finalized] = berth_process_state;
  if (is_finalized)
    throw std::runtime_error("a program with both MPI and OpenSHMEM must start both before it ends either");
  if (process == nullptr) {
    buffer_output_by_line();
    process = new Process;
  }
  ++process->users_;
  return *process;
}

void Process::release() {
  if (--users_ > 0) return;
  pmi.finalize();
  berth_process_state = {nullptr, true};
  delete this;
}

std::unique_ptr<shm::Segment> Process::open_segment(ProgrammingModel model) {
  const ProcessId leader = machines.here.front();
  auto made = pmi.rank() == leader ? std::make_unique<shm::Segment>(machines.here) : nullptr;
  struct Announcement {
    shm::MemoryExchange::OfferId offer;
    JobId job_id;
  };
  const auto [offer, job_id] =
      pmi.bcast_value(model == ProgrammingModel::mpi ? "berth-segment" : "berth-shmem-segment",
                      made ? Announcement{memory_exchange.offer(made->memory(), machines.here.size() - 1),
                                          random_value<JobId>()}
                           : Announcement{},
                      leader);
  // A job on one machine draws no network keys, and a broadcast for the id alone would delay its start.
  if (machines.is_one() && model == ProgrammingModel::mpi) keys_.job_id = job_id;
  if (!made) made = std::make_unique<shm::Segment>(machines.here, memory_exchange.take(offer));
  made->place_mailbox_here(pmi.rank());
  return made;
}

bool Process::join_network() {
  if (machines.is_one()) return false;
  if (driver_) return true;
  rdma_use_ = remote::rdma_use_from_environment();
  keys_ = pmi.bcast_value("berth-keys", random_value<NetworkKeys>(), 0);
  ChosenDriver chosen = choose_driver(pmi, machines, keys_.psm);
  limits_ = chosen.limits;
  address_key_ = chosen.address_key;
  chosen.driver->connect([this](ProcessId peer) { return address_of(peer); });
  // A process that went on at once might leave another's request to connect unanswered.
  if (chosen.is_psm) pmi.barrier([&] { chosen.driver->poll(); });
  driver_.emplace(std::move(chosen.driver));
  return true;
}

std::string Process::address_of(ProcessId peer) const { return published_address(pmi, address_key_, peer); }

Network& Process::network_for(NetworkUser user) {
  auto& network = networks_.at(static_cast<std::size_t>(user));
  if (!network) {
    network = std::make_unique<Network>(driver_.value(), keys_.tag_of(user, limits_), keys_.secret,
                                        pmi.rank(), pmi.size(), limits_);
  }
  return *network;
}

remote::Engine& Process::remote_access() {
  if (!remote_access_) {
    remote_access_ = std::make_unique<remote::Engine>(
        network_for(NetworkUser::remote_access), pmi.size(), rdma_use_, record_mapping.record(),
        [this](const NetworkFailure& failure) { abort_for(failure, "remote memory access"); });
  }
  return *remote_access_;
}

void Process::drain_network(ProgrammingModel model) {
  if (!driver_) return;
  if (remote_access_ && users_ == 1) remote_access_->prepare_to_close();
  pmi.barrier([&] {
    try {
      if (remote_access_) remote_access_->poll();
      if (model == ProgrammingModel::mpi) {
        network_for(NetworkUser::messages)
            .poll({[](const Packet& /*that nobody will receive*/) {}, [](void* /*owner*/) {}});
      }
    } catch (const NetworkFailure&) {
      // The barrier is over for a peer, which has closed its end.
    }
  });
}

void Process::abort_for(const NetworkFailure& failure, const char* activity) const {
  // The cause is usually that a peer has died. Then the launcher names it and kills this process meanwhile.
  std::this_thread::sleep_for(std::chrono::seconds(2));
  std::fprintf(stderr, "berth: rank %d: %s: %s.\n", pmi.rank(), activity, failure.what());
  // This is MPI_ERR_OTHER.
  constexpr int status = 15;
  pmi.abort(status);
}

}  // namespace berth::runtime
