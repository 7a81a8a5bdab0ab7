#pragma once

#include <cstddef>

#include "runtime/mpi/io/file.hpp"

// One rank moves the packed form of some data to or from a stretch of its view.
namespace berth::runtime::mpi::io {

// Returns how many bytes there were before the end of the file.
std::size_t read_stretch(const File& file, Stretch stretch, const Data& data);
void write_stretch(const File& file, Stretch stretch, const Data& data);

}  // namespace berth::runtime::mpi::io
