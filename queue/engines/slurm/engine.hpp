#pragma once

#include <memory>

#include "managers/site_file.hpp"
#include "queue/engine.hpp"

// The engine for a Slurm site. Slurm stays the scheduler: berth's policy decides only how many hosts a job
// asks for, and how many tasks on each.
//
// One job takes this path:
//  1. listings.hpp reads the partition's nodes from sinfo.
//  2. geometry.hpp places the request on those nodes, and expresses the result in sbatch's terms.
//  3. submission.hpp and stream_files.hpp make sbatch's options, and batch_script.hpp wraps the user's
//     script.
//  4. When Slurm starts the job, the wrapper runs `berth queue batch`. That gives the job Torque's variables
//     and node file, and then becomes the user's script.
//  5. listings.hpp reads the job's state from squeue and scontrol.
//
// These always hold:
//  - berth keeps no record of a job. The original request travels in the job's Slurm comment.
//  - A job keeps the geometry that it was submitted with, even if the policy changes while it waits.
//  - An option that Slurm cannot express is refused by name, and never dropped.
namespace berth::slurm {

// berth's policy shapes a job as it is submitted. Slurm does the rest.
std::unique_ptr<JobControlEngine> open_engine(const SiteFile& site);

}  // namespace berth::slurm
