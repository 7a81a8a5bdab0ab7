#pragma once

namespace berth {

// Whether a Slurm controller answers although this machine has no slurm.conf, as where DNS names it.
bool finds_configless_slurm();

}  // namespace berth
