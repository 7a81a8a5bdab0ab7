#pragma once

#include <string>
#include <string_view>

#include "maui_policy/request.hpp"

namespace berth {

// Applies the value of one `-l`, such as "nodes=2:ppn=8,walltime=1:00:00", over what `request` holds.
void apply_resource_list(Request& request, std::string_view list);
// Throws if the request has resources that exclude each other. Call it after the last list.
void check_combination(const Request& request);
Request parse_resource_list(std::string_view list);

// Gathers all of a command's `-l` options. Only nodes= and procs= may replace each other: Torque refuses
// ncpus= beside nodes=, and PBS Pro select=, however far apart they stand.
class ResourceOptions {
 public:
  // Returns a notice for the user if the list replaces nodes= with procs=, or the reverse. Otherwise the
  // result is empty.
  std::string add(std::string_view list);
  const Request& request() const { return request_; }

 private:
  Request request_;
  // The last nodes=, procs=, ncpus= or select=, with its value.
  std::string slots_asked_;
};

// Turns Maui's extensions, as in `-W x="QOS:high;NACCESSPOLICY:SINGLEJOB"`, into resources for `-l`.
std::vector<std::string> extension_resources(std::string_view extensions);

// The inverse of parse_resource_list.
std::string to_resource_list(const Request& request);

// A request in the form that Torque's own qsub takes, which knows fewer resources.
struct TorqueRequest {
  // Each is the value of one `-l`. The first is nodes= or procs=.
  std::vector<std::string> resources;
  // The value of `-W x=`, which may be empty.
  std::string extensions;
};
// Throws if the request uses a resource that Torque cannot carry.
TorqueRequest for_torque(Request request);

}  // namespace berth
