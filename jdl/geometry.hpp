#pragma once

#include <functional>
#include <optional>
#include <string>

#include "maui_policy/request.hpp"

namespace berth::jdl {

// A count, with the words that gave it: "CpuNumber = 24".
struct Wish {
  std::int64_t count = 0;
  std::string words;
};

// What a job's description says of its resources.
struct Wishes {
  std::optional<Wish> cpus;
  std::optional<Wish> hosts;
  std::optional<Wish> ppn;
  std::optional<Wish> granularity;
  bool whole_nodes = false;

  // In MiB and in minutes, as Glue has them.
  std::optional<Wish> memory;
  std::optional<Wish> virtual_memory;
  std::optional<Wish> walltime;
  std::optional<Wish> cpu_time;
};

// Throws if the count is not positive, or the wish has another already.
void add_wish(std::optional<Wish>& wish, const Wish& added);

// Gives a whole node's cores, which should be at least so many. It is asked only if need be.
using CoresPerNode = std::function<Slots(Slots least)>;

// Throws, naming both, if two of the wishes contradict each other.
Request request_for(const Wishes& wishes, const CoresPerNode& cores_per_node);

}  // namespace berth::jdl
