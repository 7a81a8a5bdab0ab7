#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "managers/configured_managers.hpp"
#include "managers/site_file.hpp"
#include "queue/engine.hpp"

// engines/ has the commands' side of each resource manager, a folder for each, and this file chooses among
// them.
//
// open_engine() takes the first of these that applies:
//  1. A site file names the engine (managers/site_file.hpp).
//  2. The user has run `berth up`, which chooses the embedded queue (embedded/client.hpp).
//  3. The machine is configured for just one manager (managers/configured_managers.hpp). Commands then go to
//     that manager's engine, with berth's default policy.
//  4. The machine has no manager, so commands go to the embedded queue, which qsub starts if need be.
//
// A machine that has a resource manager never gets a private queue unless its user asks for one. If the
// choice is ambiguous, the command fails and says how to make it.
namespace berth {

// The manager that this machine is configured for, if neither a site file nor `berth up` has chosen an
// engine. It throws if there are several such managers.
std::optional<ConfiguredManager> detected_manager();
// The detected manager's site, or else this_site().
SiteFile engine_site();
// Whether a command would find an engine without starting the embedded queue.
bool engine_is_up();

// Opens the engine that this user's commands talk to.
std::unique_ptr<Engine> open_engine(IfDown if_down = IfDown::fail);
// Opens the same engine for a command that changes jobs or nodes. It throws on Torque and OpenPBS.
std::unique_ptr<JobControlEngine> open_job_control(IfDown if_down = IfDown::fail);

// Opens the same engine for a command that asks or steers berth's own scheduler. It throws on Slurm and
// OpenPBS.
std::unique_ptr<SchedulingEngine> open_scheduling_engine(std::string_view command,
                                                         std::string_view remedy_on_slurm);

// A command that not every engine serves, and what users of the others should do instead. Where there is no
// remedy, they are referred to their manager's own commands.
struct LimitedCommand {
  std::string_view name;
  std::string_view remedy_on_torque;
  std::string_view remedy_on_slurm;
};
// Opens the embedded queue, and refuses the command if another engine is in use.
std::unique_ptr<EmbeddedEngine> open_embedded_engine(const LimitedCommand& command);

// Throws if the site file chooses a cluster's manager. Unlike the functions above, it ignores a manager that
// was only detected, because `berth up` is how a user chooses a private queue beside one.
void require_embedded_queue(std::string_view feature);

}  // namespace berth
