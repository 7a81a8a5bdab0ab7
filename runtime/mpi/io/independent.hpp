#pragma once

#include <cstddef>

#include "runtime/mpi/io/file.hpp"

// Independent I/O: one rank moves the packed form of its data to or from a range of its view.
namespace berth::runtime::mpi::io {

// Returns how many bytes there were before the end of the file.
std::size_t read_independent(const File& file, ViewRange view_range, const Data& data);
void write_independent(const File& file, ViewRange view_range, const Data& data);

}  // namespace berth::runtime::mpi::io
