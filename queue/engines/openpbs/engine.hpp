#pragma once

#include <memory>

#include "managers/site_file.hpp"
#include "queue/engine.hpp"

// engines/openpbs/ is the commands' side of OpenPBS, which keeps its own scheduler and its own commands.
//
// A job that asks for nodes=2:ppn=8 takes this path:
//  1. OpenPBS's qsub sends it to the server. If it has options that only Torque has, berth's qsub submits it
//     instead (submission.hpp).
//  2. The server runs berth's hook (contrib/hooks/openpbs_hook.py), which calls `berth hook openpbs`. That
//     turns the request into chunks by the site's match policy, and adds their contexts (chunks.hpp).
//  3. pbs_sched places the chunks. On each host, the same hook gets the job its grant
//     (managers/openpbs/mom_hooks.hpp).
//  4. Commands such as `berth why` read the server's records (listings.hpp).
namespace berth::openpbs {

std::unique_ptr<Engine> open_engine(const SiteFile& site);

}  // namespace berth::openpbs
