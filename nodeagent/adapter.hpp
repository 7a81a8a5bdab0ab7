#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "resources/amounts.hpp"

namespace berth {

// A line of adapters, with the variables that its PSM library reads.
struct AdapterFamily {
  std::string_view driver;
  // The kernel's name for unit N is this, then N.
  std::string_view device_prefix;
  std::string_view device_file;
  std::string_view library;
  std::int64_t ranks_per_context;

  std::string_view unit_variable;
  std::string_view limit_variable;
  std::string_view devices_variable;
  std::string_view sharing_variable;
  // Set with every grant, as NAME=VALUE, or cleared, as NAME: each would let PSM go past the grant.
  std::vector<std::string_view> extra_variables;
};

const std::array<AdapterFamily, 3>& families();
// Null for an adapter that PSM does not drive.
const AdapterFamily* family_of(std::string_view driver);

// A core, by the operating system's number for its first hardware thread.
using CoreId = int;

struct Unit {
  int number = 0;
  std::string name;
  const AdapterFamily* family = nullptr;
  Contexts contexts;
  // As the driver counts them: granted contexts stay free here until a rank opens them.
  Contexts free_contexts;
  bool active = false;
  // A port has a link, even if it is not active.
  bool linked = false;
  // -1 if the kernel does not know.
  int numa_node = -1;
  std::set<CoreId> near_cores;
};

}  // namespace berth
