#pragma once

#include <string>

#include "managers/site_file.hpp"
#include "nodeagent/grant_environment.hpp"

namespace berth::slurm {

// With the variables that slurmd gave the hook. A failed Prolog would drain the node. So if contexts are
// short, this requeues the job itself.
void run_prolog(const SiteFile& site, const std::string& job, const Environment& given);

// As a TaskProlog prints it.
std::string task_prolog_lines(const EnvironmentChange& change);

}  // namespace berth::slurm
