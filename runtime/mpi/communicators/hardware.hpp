#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth::runtime::mpi {

// A kind of hardware in this machine, such as its packages or its cores.
struct HardwareLevel {
  // The name is hwloc's, such as "hwloc://Package".
  std::string name;
  // Which one of that kind holds all the CPUs that this process is bound to. It is empty if no one does.
  std::optional<unsigned> instance;
};

// The largest comes first. This loads hwloc, and so takes some milliseconds.
std::vector<HardwareLevel> hardware_levels();

// Returns the instance for a kind that the program names, with or without "hwloc://" and in any letter case.
std::optional<unsigned> hardware_instance(std::string_view name);

}  // namespace berth::runtime::mpi
