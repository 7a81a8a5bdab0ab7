#pragma once

#include "queue/engines/embedded/home.hpp"
#include "queue/server/starter_link.hpp"

// server/ is the embedded queue's daemon, `berth queue server`. It has one thread and one event loop.
// A private queue serves one user. The shared queue serves all of a machine's users: its server checks who
// may do what (caller.hpp), and has the starter (queue/starter/starter.hpp) start the shepherds.
//
// One job takes this path:
//  1. clients.hpp receives qsub's request, and requests.hpp calls Service::submit (service.hpp), which
//     refuses a job that could never run.
//  2. The JobTable (job_table.hpp) saves the job through stored_jobs.hpp. It enters the job into the Schedule
//     as soon as no hold or dependency (dependency_tracker.hpp) keeps it back.
//  3. After each request or event, the Dispatcher (dispatcher.hpp) runs a scheduling cycle.
//  4. For each job that the cycle starts, the NodePool (node_pool.hpp) gets a grant from each host's ledger.
//     The Dispatcher starts a shepherd (shepherd.hpp), saves the start, and only then lets the script run.
//  5. When the script ends, the shepherd writes the job's outcome to the spool, and exits.
//  6. The Dispatcher saves the end, releases the grants, and answers any `berth wait`.
//
// These always hold:
//  - A job is on disk before qsub prints its id, its start before its script runs, and its end before
//    anything reports it. So no crash loses a job, or runs one twice.
//  - Running jobs do not depend on the server. A new server finds their shepherds again.
//  - No listing, count or explanation keeps the thread for long. Counts come from the JobIndex
//    (job_index.hpp), listings go out in pages (service_listings.cpp), and start estimates are made in a
//    forked copy of the server (explainer.hpp).
//  - A change of configuration takes effect entirely or not at all.
namespace berth::embedded {

// The descriptor on which a new server finds the process that started it: its first client, or the starter.
inline constexpr int parent_descriptor = 3;

// These two serve the queue until it is told to stop.
void run_server(const Home& home, Fd first_client);
void run_shared_server(const Home& home, StarterLink starter);

}  // namespace berth::embedded
