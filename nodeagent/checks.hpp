#pragma once

#include <string>
#include <vector>

#include "nodeagent/adapter.hpp"

namespace berth {

struct Check {
  std::string topic;
  std::string result;
  // What the administrator should do. It is empty if the check has passed.
  std::string remedy;
};

// Whether MPI jobs can run here, as this user: links, locked memory, /dev/shm, scratch space and libraries.
std::vector<Check> check_node(const std::vector<Unit>& units);

}  // namespace berth
