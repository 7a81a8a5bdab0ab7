#pragma once

#include <functional>
#include <optional>
#include <string>

#include "maui_policy/request.hpp"

namespace berth::jdl {

// A number, with the text that gave it, such as "CpuNumber = 24". Messages quote that text.
struct RequestedAmount {
  std::int64_t count = 0;
  std::string words;
};

// What a job's description says of its resources.
struct RequestedResources {
  std::optional<RequestedAmount> cpus;
  std::optional<RequestedAmount> hosts;
  std::optional<RequestedAmount> ppn;
  std::optional<RequestedAmount> granularity;
  bool whole_nodes = false;
  // For each chunk, as BLAH writes it.
  std::optional<RequestedAmount> gpus;

  // In MiB and in minutes, as Glue has them.
  std::optional<RequestedAmount> memory;
  std::optional<RequestedAmount> virtual_memory;
  std::optional<RequestedAmount> walltime;
  std::optional<RequestedAmount> cpu_time;
};

// Throws if the new count is out of range, or if the amount already has another count.
void set_amount(std::optional<RequestedAmount>& amount, const RequestedAmount& added);

// Returns the cores of a whole node, preferably one with at least `least`. It is called only for WholeNodes.
using CoresPerNode = std::function<Slots(Slots least)>;

// If two of the amounts contradict each other, this throws an error that names both.
Request request_for(const RequestedResources& requested, const CoresPerNode& cores_per_node);

}  // namespace berth::jdl
