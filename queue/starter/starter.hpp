#pragma once

#include <filesystem>

#include "managers/site_file.hpp"

// starter/ is the one part of the shared queue that runs as root: `berth queue starter`. It listens on no
// socket, and reads no file or request of a user's.
//
// One job takes this path:
//  1. The starter has started the server (queue/server/server.hpp) as the unprivileged user berth-queue, and
//  keeps
//     a socket pair to it. The server sends a StartRequest (queue/server/starter_link.hpp).
//  2. The starter forks. The child makes the job's cgroup, and takes the user's groups and limits
//     (login_limits.hpp).
//  3. The child gives up root, and goes on as the job's shepherd (queue/server/shepherd.hpp). Only now does
//  it
//     read the job, and open the paths that the user gave.
//  4. When the shepherd has ended, the server sends a CleanupRequest. Another child removes the cgroup,
//  becomes
//     the job's user, and removes the job's temporary files.
//
// These always hold:
//  - No job runs as root or as berth-queue, or with a group that its user is not in, whatever the server
//  asks.
//  - The starter and the server end together, and the jobs go on. systemd then starts both again.
namespace berth::embedded {

// Returns when the server has ended. The jobs' cgroups are made below `cgroup`. If that is empty, or is not a
// cgroup of version 2, jobs get none.
void run_starter(const SiteFile& site, const std::filesystem::path& cgroup);

}  // namespace berth::embedded
