#pragma once

#include "base/arguments.hpp"
#include "launch/mpirun_options.hpp"

namespace berth::cli {

// Reads mpirun's defaults files, and then its command line.
launch::MpirunOptions read_mpirun_options(const Arguments& arguments);

}  // namespace berth::cli
