#pragma once

#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/bootstrap/join_machine.hpp"
#include "runtime/bootstrap/launcher_support.hpp"
#include "runtime/bootstrap/machines.hpp"
#include "runtime/bootstrap/record_mapping.hpp"
#include "runtime/transport/network/network.hpp"
#include "runtime/transport/shm/segment.hpp"

namespace berth {

enum class Layer : std::uint8_t { mpi, shmem };

// Random, and the same for all processes of a job. Rank 0 draws them, and the launcher hands them to the
// other ranks through PMI, so they are in no command line, environment or file. No part follows from another.
struct NetworkKeys {
  Secret secret;
  std::uint64_t tag;
  // Other users can see this one, since PSM puts it in the name of a file.
  JobKey psm;

  // The layers' tags differ in the top one of their 56 bits.
  std::uint64_t tag_of(Layer layer) const { return (tag >> 8) ^ (static_cast<std::uint64_t>(layer) << 55); }
};

// A process's part in its job, which MPI and OpenSHMEM share. It lasts from the first one's start to the last
// one's end. Every process of the job makes each of these calls.
class Job {
 public:
  static Job& join();
  void leave();

  std::unique_ptr<shm::Segment> open_segment(Layer layer);
  // Null for a job on one machine.
  Network* open_network(Layer layer);
  // Returns when no process needs another's end of that network any more.
  void drain_network(Layer layer);

  PmiClient pmi;
  LauncherSupport launcher = ask_launcher(pmi);
  RecordMapping record_mapping{std::move(launcher.records), launcher.record_index};
  Machines machines = find_machines(pmi);
  shm::MemoryExchange memory_exchange = join_machine(pmi, machines, std::move(launcher.socket));

 private:
  Job() = default;

  void open_wire();
  std::vector<ProcessId> elsewhere() const;

  int users_ = 0;
  NetworkKeys keys_{};
  // Empty, or one for each process.
  std::vector<std::string> addresses_;
  std::array<std::unique_ptr<Network>, 2> networks_;
  // After the networks, so that it lets go of their buffers before they are freed.
  std::optional<SharedWire> wire_;
};

}  // namespace berth
