#pragma once

#include "runtime/mpi/io/file.hpp"

namespace berth::runtime::mpi::io {

// A collective write, by two-phase I/O. If the ranks' data is interleaved in short runs, they first exchange
// it, so that each then writes long runs.
void write_two_phase(File& file, ViewRange view_range, const Data& data);

}  // namespace berth::runtime::mpi::io
