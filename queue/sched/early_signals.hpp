#pragma once

#include <map>

#include "queue/engines/torque/snapshot.hpp"
#include "queue/sched/server_calls.hpp"

namespace berth::torque {

// Sends the signal that a job has asked for with signal=, shortly before its walltime ends. Torque leaves
// that to the scheduler.
class EarlySignals {
 public:
  explicit EarlySignals(ServerCalls& calls) : calls_(calls) {}

  // Sends the signals that are due, and returns when it should be called again.
  Time send_due(const Snapshot& snapshot, Time now);

 private:
  ServerCalls& calls_;
  // The running jobs that have had their signal, each with its start, since a job may run more than once.
  std::map<JobKey, Time> signalled_;
};

}  // namespace berth::torque
