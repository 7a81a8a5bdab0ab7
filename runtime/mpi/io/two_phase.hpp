#pragma once

#include "runtime/mpi/io/file.hpp"

namespace berth::runtime::mpi::io {

// Collective. Where the ranks' data interleaves in short runs, they first trade it, so that each writes long
// ones.
void write_together(File& file, Stretch stretch, const Data& data);

}  // namespace berth::runtime::mpi::io
