#pragma once

#include <string>

#include "managers/site_file.hpp"
#include "nodeagent/grant_environment.hpp"

namespace berth::slurm {

// Slurm's Prolog: gives the job its grant on this node. `given` holds the variables that slurmd set.
// If contexts are short, this requeues the job itself and succeeds, because a failed Prolog would
// drain the node.
void run_prolog(const SiteFile& site, const std::string& job, const Environment& given);

// Writes the change as the lines that Slurm reads from a TaskProlog. They are not quoted for a shell.
std::string task_prolog_lines(const EnvironmentChange& change);

}  // namespace berth::slurm
