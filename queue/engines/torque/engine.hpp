#pragma once

#include <memory>

#include "managers/site_file.hpp"
#include "queue/engine.hpp"

// The engine for a Torque site, and the translation of a Torque server's state that `berth sched` also uses.
// The engine serves berth's and Maui's commands, such as `berth why` and showq. Torque's own commands do the
// rest.
//
// One `berth why` takes this path:
//  1. snapshot.hpp reads the server's jobs, nodes and queues. server_rules.hpp adds the limits that Torque
//     leaves to its scheduler to those of maui.cfg.
//  2. scheduler_link.hpp fetches what only `berth sched` knows: its config, fair share, reservations and
//  steering.
//  3. tracked_schedule.hpp enters both into a Schedule, just as `berth sched` does, and the engine asks that.
//
// These always hold:
//  - The server has the only record of a job. Where berth's view differs from a snapshot, the snapshot wins.
//  - A job whose request berth cannot honour waits and says why. It is never placed by a guess.
//  - The engine changes nothing on the server, except that it submits through Torque's own qsub.
//  - Only `berth sched` changes reservations and system priorities, and only for the site's managers.
namespace berth::torque {

// For berth's and Maui's commands. Torque's own do the rest.
std::unique_ptr<SchedulingEngine> open_engine(const SiteFile& site);

}  // namespace berth::torque
