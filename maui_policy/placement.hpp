#pragma once

#include <span>
#include <vector>

#include "maui_policy/packing.hpp"

// maui_policy/ decides where a job runs, by the rules of the site's maui.cfg. The files in this folder read a
// request and place it on nodes. config/ reads the site's files, schedule/ decides which job starts when, and
// simulation/ replays a workload trace.
//
// One request takes this path:
//  1. resource_list.hpp reads `-l nodes=2:ppn=8` into a Request. lsf_request.hpp does the same for bsub.
//  2. resolved_request.hpp looks up its host names and properties in the Cluster, and groups the rest into
//     chunks. admission.hpp adds the rules of the job's queue, and checks the caps on single jobs.
//  3. fit(), below, takes the slots that each node could give (available_slots.hpp), and chooses hosts for
//     the chunks: by bipartite matching under EXACTNODE (matching.hpp), and otherwise by packing
//     (packing.hpp).
//  4. explain.hpp says why the job lands there, waits or can never run. In the last case, suggestion.hpp
//     finds a similar request that could run.
//
// These always hold:
//  - Nothing in this module reads a clock or a file, starts a process or opens a socket. The same values
//    always give the same answer.
//  - A chunk is never split between hosts.
//  - Under EXACTNODE, or with one size of chunk, a placement is found whenever one exists. Only the search
//    for mixed chunks can give up, and it then says so.
namespace berth {

// A node, with the slots that it could give to the job that is being placed.
struct AvailableNode {
  NodeIndex node;
  AvailableSlots available;
};

// Lists all the nodes in the order in which NODEALLOCATIONPOLICY prefers them.
std::vector<NodeIndex> preference_order(const Cluster& cluster, AllocationPolicy allocation);

// Chooses hosts for the request among these nodes, which must be in order of preference.
Fit fit(const ResolvedRequest& resolved, const Cluster& cluster,
        std::span<const AvailableNode> available_nodes);

// Chooses hosts for the request among all the nodes of the cluster.
Fit fit(const ResolvedRequest& resolved, const Cluster& cluster, AllocationPolicy allocation,
        const AvailableSlotsOn& available_on);

// Whether the request would fit if every node were up and unused.
bool fits_when_idle(const ResolvedRequest& resolved, const Cluster& cluster);

}  // namespace berth
