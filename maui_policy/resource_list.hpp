#pragma once

#include <string>
#include <string_view>

#include "maui_policy/request.hpp"

namespace berth {

// Applies the value of one `-l`, such as "nodes=2:ppn=8,walltime=1:00:00", over what `request` holds.
void apply_resource_list(Request& request, std::string_view list);
Request parse_resource_list(std::string_view list);

// Maui's extensions, as in `-W x="QOS:high;NACCESSPOLICY:SINGLEJOB"`, each as a resource.
std::vector<std::string> extension_resources(std::string_view extensions);

// The inverse of parse_resource_list.
std::string to_resource_list(const Request& request);

// For Torque's own qsub, which knows fewer resources. Throws for a request that it cannot carry.
struct TorqueRequest {
  // Each for `-l`. The first is nodes= or procs=.
  std::vector<std::string> resources;
  // For `-W x=`. It may be empty.
  std::string extensions;
};
TorqueRequest for_torque(Request request);

}  // namespace berth
