#pragma once

#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/bootstrap/crash_handler.hpp"
#include "runtime/bootstrap/join_machine.hpp"
#include "runtime/bootstrap/launcher_support.hpp"
#include "runtime/bootstrap/machines.hpp"
#include "runtime/bootstrap/record_mapping.hpp"
#include "runtime/transport/network/network.hpp"
#include "runtime/transport/remote/engine.hpp"
#include "runtime/transport/shm/segment.hpp"

// bootstrap/ makes a process part of its job, when it calls MPI_Init or shmem_init. It needs only PMI-1 or
// PMIx from the launcher. Process::acquire() takes these steps, in the order of the class's members:
//  1. pmi_client.hpp connects to the launcher, and learns this process's rank and the job's size.
//  2. launcher_support.hpp asks for the extras of berth's launcher. crash_handler.hpp lets that launcher read
//     this rank's stack, and record_mapping.hpp maps the record through which it detects deadlocks.
//  3. machines.hpp finds out which ranks share this machine.
//  4. join_machine.hpp gives those ranks a way to pass shared memory to each other.
// Each library then calls open_segment() for the shared-memory transport. If the job spans machines,
// join_network() chooses a driver (choose_driver.hpp), and exchanges addresses through PMI.
//
// All of these calls are collective: every process of the job makes them, in the same order.
namespace berth::runtime {

enum class ProgrammingModel : std::uint8_t { mpi, shmem };

// Each of these has a Network of its own, on the one driver.
enum class NetworkUser : std::uint8_t { messages, remote_access };

// A random number that all processes of a job know. It tells them from the processes of other jobs.
using JobId = std::uint64_t;

// These are random, and the same for all processes of a job. Rank 0 draws them, and the launcher hands them
// to the other ranks through PMI, so they are in no command line, environment or file. No part can be derived
// from another.
struct NetworkKeys {
  Secret secret;
  std::uint64_t tag;
  JobId job_id;
  // Other users can see this one, since PSM puts it in the name of a file.
  PsmJobKey psm;

  // The tag of a Network's packets. The two tags differ in the top bit that the driver has.
  std::uint64_t tag_of(NetworkUser user, DriverLimits limits = {}) const {
    return (tag >> (64 - limits.tag_bits)) ^ (static_cast<std::uint64_t>(user) << (limits.tag_bits - 1));
  }
};

// A process's connections to its launcher and its peers. MPI and OpenSHMEM share one Process, which counts
// its users, and so lasts from the first library's start to the last one's end.
class Process {
 public:
  static Process& acquire();
  void release();

  std::unique_ptr<shm::Segment> open_segment(ProgrammingModel model);
  // Returns false, having done nothing, for a job on one machine.
  bool join_network();
  // Keeps the network moving until all processes have made this call, so that none closes it too early.
  void drain_network(ProgrammingModel model);

  // These two need join_network(), and are not collective. Each makes its object when it is first called.
  Network& network_for(NetworkUser user);
  remote::Engine& remote_access();
  // Returns null if remote_access() has not been called.
  remote::Engine* running_remote_access() const { return remote_access_.get(); }

  // A call cannot return an error instead, because the buffers that the network holds cannot be taken back.
  [[noreturn]] void abort_for(const NetworkFailure& failure, const char* activity) const;

  // What the driver needs in order to reach a process on another machine.
  std::string address_of(ProcessId peer) const;

  // This is known once open_segment() and join_network() have been called.
  JobId job_id() const { return keys_.job_id; }

  PmiClient pmi;
  LauncherSupport launcher = ask_launcher(pmi);
  CrashHandler crash_handler{launcher};
  RecordMapping record_mapping{std::move(launcher.records), launcher.record_index};
  Machines machines = find_machines(pmi);
  shm::MemoryExchange memory_exchange = join_machine(pmi, machines, std::move(launcher.socket));

 private:
  Process() = default;

  int users_ = 0;
  NetworkKeys keys_{};
  DriverLimits limits_;
  std::string address_key_;
  remote::RdmaUse rdma_use_{};
  std::array<std::unique_ptr<Network>, 2> networks_;
  // The driver is declared after the networks, so that it is closed before their buffers are freed.
  std::optional<SharedDriver> driver_;
  std::unique_ptr<remote::Engine> remote_access_;
};

}  // namespace berth::runtime
