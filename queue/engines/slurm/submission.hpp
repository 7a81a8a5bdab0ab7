#pragma once

#include <string>
#include <vector>

#include "queue/engines/slurm/geometry.hpp"
#include "queue/job.hpp"

// qsub's and qalter's options as Slurm's. One that has no counterpart throws.
namespace berth::slurm {

// Starts a job's comment, which keeps its request for listings.
inline constexpr std::string_view request_mark = "berth:";

// `job` has the spec's attributes applied.
std::vector<std::string> sbatch_options(const Job& job, const JobSpec& spec, const Geometry& geometry,
                                        const Site& site);
// For `scontrol update`, but for the holds.
std::vector<std::string> update_settings(const JobAttributes& changes);

// "12", or "12_3" for a member of an array.
std::string slurm_id(JobKey key);

}  // namespace berth::slurm
