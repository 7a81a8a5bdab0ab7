#pragma once

#include <array>
#include <memory>
#include <optional>

#include "runtime/bootstrap/machines.hpp"
#include "runtime/bootstrap/watch.hpp"
#include "runtime/transport/network.hpp"
#include "runtime/transport/shm/segment.hpp"

namespace berth {

enum class Layer : std::uint8_t { mpi, shmem };

// A process's part in its job, which MPI and OpenSHMEM share. It lasts from the first one's start to the last
// one's end. Every process of the job makes each of these calls.
class Job {
 public:
  static Job& join();
  void leave();

  std::unique_ptr<shm::Segment> open_segment(Layer layer) const;
  // Null for a job on one machine.
  Network* open_network(Layer layer);
  // Returns when no process needs another's end of that network any more.
  void drain_network(Layer layer);

  PmiClient pmi;
  Watch watch{pmi.setting("berth-watch")};
  Machines machines = find_machines(pmi);

 private:
  Job() = default;

  void open_wire();
  std::vector<ProcessId> elsewhere() const;

  int users_ = 0;
  JobKey key_{};
  // Empty, or one for each process.
  std::vector<std::string> addresses_;
  std::array<std::unique_ptr<Network>, 2> networks_;
  // After the networks, so that it lets go of their buffers before they are freed.
  std::optional<SharedWire> wire_;
};

}  // namespace berth
