#include "runtime/bootstrap/process.hpp"

#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "runtime/transport/ofi/ofi_driver.hpp"
#include "runtime/transport/psm/psm_driver.hpp"

namespace berth {

struct ProcessState {
  Job* job;
  bool has_left;
};

// Both libraries have this file's code. The loader gives them one copy of this.
extern "C" {
[[gnu::visibility("default")]] inline ProcessState berth_process_state{};
}

namespace {

// A launcher reads it through a pipe, where lines would wait in stdio's buffer and be lost in a crash.
void buffer_output_by_line() {
  struct stat output {};
  if (::fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode) && ::__fbufsize(stdout) != 1)
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

std::string wanted_transport() {
  const char* const setting = std::getenv("BERTH_TRANSPORT");
  std::string name = setting != nullptr ? setting : "";
  if (name.empty()) return psm::has_device() ? "psm" : "ofi";
  if (name != "psm" && name != "ofi")
    throw std::runtime_error("BERTH_TRANSPORT is \"" + name + "\", and only psm and ofi are supported");
  return name;
}

// PSM if every machine wants it.
bool agree_on_psm(const PmiClient& pmi, const Machines& machines) {
  const std::string wanted = wanted_transport();
  if (pmi.rank() == machines.here.front()) pmi.put("berth-wanted", wanted);
  pmi.barrier();
  std::string chosen = wanted;
  for (ProcessId process = 0; pmi.rank() == 0 && process < pmi.size(); ++process) {
    if (machines.leader_of[static_cast<std::size_t>(process)] == process &&
        pmi.get("berth-wanted", process) != "psm") {
      chosen = "ofi";
    }
  }
  return pmi.share("berth-transport", chosen, 0) == "psm";
}

// PSM shares contexts by these, and not every launcher sets them.
void name_local_ranks(const Machines& machines, ProcessId self) {
  const auto place = std::ranges::find(machines.here, self) - machines.here.begin();
  ::setenv("MPI_LOCALRANKID", std::to_string(place).c_str(), 0);
  ::setenv("MPI_LOCALNRANKS", std::to_string(machines.here.size()).c_str(), 0);
}

}  // namespace

Job& Job::join() {
  auto& [job, has_left] = berth_process_state;
  if (has_left)
    throw std::runtime_error("a program with both MPI and OpenSHMEM must start both before it ends either");
  if (job == nullptr) {
    buffer_output_by_line();
    job = new Job;
  }
  ++job->users_;
  return *job;
}

void Job::leave() {
  if (--users_ > 0) return;
  pmi.finalize();
  berth_process_state = {nullptr, true};
  delete this;
}

std::unique_ptr<shm::Segment> Job::open_segment(Layer layer) {
  const ProcessId leader = machines.here.front();
  auto made = pmi.rank() == leader ? std::make_unique<shm::Segment>(machines.here) : nullptr;
  const auto offer =
      pmi.share_value(layer == Layer::mpi ? "berth-segment" : "berth-shmem-segment",
                      made ? memory_exchange.offer(made->memory(), machines.here.size() - 1) : 0, leader);
  return made ? std::move(made) : std::make_unique<shm::Segment>(machines.here, memory_exchange.take(offer));
}

std::vector<ProcessId> Job::elsewhere() const {
  std::vector<ProcessId> others;
  for (ProcessId process = 0; process < pmi.size(); ++process) {
    if (!std::ranges::binary_search(machines.here, process)) others.push_back(process);
  }
  return others;
}

void Job::open_wire() {
  const bool use_psm = agree_on_psm(pmi, machines);
  keys_ = pmi.share_value("berth-keys", random_value<NetworkKeys>(), 0);
  name_local_ranks(machines, pmi.rank());
  auto wire = use_psm ? psm::open_wire(keys_.psm, pmi.size()) : ofi::open_wire(node_name(), pmi.size());
  pmi.put("berth-address", wire->address());
  pmi.barrier();
  wire->connect(elsewhere(), [this](ProcessId peer) {
    return addresses_.empty() ? pmi.get("berth-address", peer) : addresses_[static_cast<std::size_t>(peer)];
  });
  // A process that went on at once might leave another's request to connect unanswered.
  if (use_psm) pmi.barrier([&] { wire->poll(); });
  wire_.emplace(std::move(wire));
}

Network* Job::open_network(Layer layer) {
  if (machines.is_one()) return nullptr;
  if (!wire_) open_wire();
  if (layer == Layer::shmem) {
    // It sends from a thread of its own, which must not use the launcher's line.
    addresses_.resize(static_cast<std::size_t>(pmi.size()));
    for (const ProcessId peer : elsewhere())
      addresses_[static_cast<std::size_t>(peer)] = pmi.get("berth-address", peer);
  }
  auto& network = networks_.at(static_cast<std::size_t>(layer));
  network = std::make_unique<Network>(*wire_, keys_.tag_of(layer), keys_.secret, pmi.rank(), pmi.size());
  return network.get();
}

void Job::drain_network(Layer layer) {
  Network* const network = networks_.at(static_cast<std::size_t>(layer)).get();
  if (network == nullptr) return;
  pmi.barrier([&] {
    try {
      network->poll({[](const Packet& /*that nobody will receive*/) {}, [](void* /*owner*/) {}});
    } catch (const WireFailure&) {
      // The barrier is over for a peer, which has closed its end.
    }
  });
}

}  // namespace berth
