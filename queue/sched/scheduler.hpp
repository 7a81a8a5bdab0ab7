#pragma once

#include <string>

#include "base/time.hpp"

// sched/ is `berth sched`, the daemon that schedules a Torque server in Maui's place.
//
// One cycle takes this path:
//  1. The server calls (server_listener.hpp), or the interval passes, and cycle_timer.hpp runs a cycle.
//  2. scheduler.cpp takes a Snapshot of the server (job_cache.hpp), and records the jobs that have ended
//  (usage_log.hpp).
//  3. schedule_loader.hpp builds a new schedule if maui.cfg or the server's attributes have changed.
//  4. torque_backend.hpp updates the TrackedSchedule from the snapshot, without the jobs that deferrals.hpp
//  keeps back.
//     run_cycle() then chooses the jobs to start and to preempt. With --dry-run, dry_run.hpp only logs them.
//  5. job_starts.hpp checks that each job's moms answer (connection_probes.hpp), and has a worker process
//     send the start to the server (server_calls.hpp). job_stops.hpp does the same for preemption.
//  6. job_comments.hpp writes each waiting job's reason into its comment.
//
// Between cycles, it gives its state to commands such as showq, and takes setres and its like from the site's
// managers (command_listener.hpp).
//
// These always hold:
//  - The daemon waits only for a snapshot. A hung pbs_mom holds up only the jobs on its own node.
//  - A restart needs only the server, which has the jobs and nodes, and usage.db, which has fair share and
//  the steering.
//  - After the start, no fault ends the daemon. A fault is logged once, and the next cycle tries again.
namespace berth::torque {

struct SchedulerOptions {
  // If either of these two is not empty, it overrides the site file's value.
  std::string config;
  std::string prefix;
  bool dry_run = false;
  // The address on which the server calls its scheduler. A dry run does not listen there.
  std::string address;
  Seconds interval;
};

// The port that a server calls, unless it was told otherwise.
inline constexpr const char* scheduler_port = "15004";
std::string scheduler_address();

// Schedules until SIGTERM or SIGINT. It throws only before its first cycle.
void run_scheduler(const SchedulerOptions& options);

}  // namespace berth::torque
