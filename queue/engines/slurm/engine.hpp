#pragma once

#include <memory>

#include "managers/site_file.hpp"
#include "queue/engine.hpp"

namespace berth::slurm {

// berth's policy shapes a job as it is submitted. Slurm does the rest.
std::unique_ptr<Engine> open_engine(const SiteFile& site);

}  // namespace berth::slurm
