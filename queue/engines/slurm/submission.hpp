#pragma once

#include <string>
#include <vector>

#include "queue/engines/slurm/geometry.hpp"
#include "queue/job.hpp"

// Translates the options of qsub and qalter into Slurm's. An option that Slurm lacks throws.
namespace berth::slurm {

// A job's Slurm comment is this mark followed by its resource list, from which listings get the request.
inline constexpr std::string_view request_mark = "berth:";

// `job` has the spec's attributes applied.
std::vector<std::string> sbatch_options(const Job& job, const JobSpec& spec, const Geometry& geometry,
                                        const Site& site);
// The arguments for `scontrol update`. Holds are left out, because they need other commands.
std::vector<std::string> update_settings(const JobAttributes& changes);

// "12", or "12_3" for a member of an array.
std::string slurm_id(JobKey key);

}  // namespace berth::slurm
