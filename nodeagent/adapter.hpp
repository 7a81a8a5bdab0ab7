#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "resources/amounts.hpp"

namespace berth {

// The adapters that one kernel driver serves, with the variables that their PSM library reads.
struct AdapterFamily {
  std::string_view driver;
  // The kernel's name for unit N is this prefix followed by N, as in "qib0".
  std::string_view device_prefix;
  std::string_view device_file;
  std::string_view library;
  std::int64_t ranks_per_context;

  std::string_view unit_variable;
  std::string_view limit_variable;
  std::string_view devices_variable;
  std::string_view sharing_variable;
  // Other variables by which PSM could go past the grant. An entry NAME=VALUE is set with every grant that
  // has contexts, and an entry NAME is unset.
  std::vector<std::string_view> extra_variables;
};

const std::array<AdapterFamily, 3>& adapter_families();
// Null for an adapter that PSM does not drive.
const AdapterFamily* family_of(std::string_view driver);

// A core, by the operating system's number for its first hardware thread.
using CoreId = int;

// One adapter card. "Unit" is PSM's word for it, as in IPATH_UNIT.
struct Unit {
  int number = 0;
  std::string name;
  const AdapterFamily* family = nullptr;
  Contexts contexts;
  // This is the driver's count, in which a granted context stays free until a rank opens it.
  Contexts free_contexts;
  // A port is in the state ACTIVE, so the unit can carry traffic.
  bool active = false;
  // A port has a link, even if it is not active.
  bool linked = false;
  // This is -1 if the kernel does not know the unit's NUMA node.
  int numa_node = -1;
  std::set<CoreId> near_cores;
};

}  // namespace berth
