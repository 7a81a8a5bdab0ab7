#pragma once

#include <filesystem>
#include <string>

// What mpirun reads from a program's own file. A file that is not ELF for this word size has none of it.
namespace berth::launch {

// Returns the dynamic loader that the program names in PT_INTERP. It is empty for a script or a static
// program.
std::string loader_of(const std::filesystem::path& program);

// Whether CUDA's or HIP's compiler has put code for a GPU into the program.
bool has_gpu_code(const std::filesystem::path& program);

}  // namespace berth::launch
