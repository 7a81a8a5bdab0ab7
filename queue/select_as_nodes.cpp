#include "queue/select_as_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/explain.hpp"
#include "queue/cluster_engine.hpp"

namespace berth {
namespace {

std::string value_in(const RequestPart& chunk, std::string_view name) {
  const auto found = chunk.resources.find(std::string(name));
  return found == chunk.resources.end() ? "" : found->second;
}

// Torque has these two only for a job as a whole.
bool is_job_wide(std::string_view name) { return name == "arch" || name == "opsys"; }

RequestPart as_node_spec(const RequestPart& chunk) {
  RequestPart part{.count = chunk.count, .host = chunk.host, .ppn = chunk.slots_each()};
  for (const auto& [name, value] : chunk.resources) {
    if (name == resource::gpus) {
      part.resources[name] = value;
    } else if (same_ignoring_case(value, "true")) {
      part.properties.push_back(name);
    } else if (name != resource::memory && !is_job_wide(name)) {
      throw unsupported_on(Manager::torque, fmt::format("{}={} in select=", name, value),
                           "Torque's nodes have only properties. Ask for one with NAME=true.");
    }
  }
  return part;
}

// One part that holds all of these. They must not name different hosts.
RequestPart on_one_host(const std::vector<RequestPart>& parts) {
  RequestPart all{.ppn = Slots{}};
  Consumables gpus;
  for (const RequestPart& part : parts) {
    if (all.host.empty()) all.host = part.host;
    *all.ppn += part.slots_each() * part.count;
    gpus.add(resource::gpus, parse_integer(value_in(part, resource::gpus)).value_or(0), part.count);
    for (const std::string& property : part.properties) {
      if (std::ranges::count(all.properties, property) == 0) all.properties.push_back(property);
    }
  }
  if (!gpus.empty()) all.resources[std::string(resource::gpus)] = std::to_string(gpus[resource::gpus]);
  return all;
}

std::vector<RequestPart> node_specs(const std::vector<RequestPart>& chunks, Place::Arrangement arrangement) {
  std::vector<RequestPart> parts;
  for (const RequestPart& chunk : chunks) {
    const RequestPart part = as_node_spec(chunk);
    // In nodes=, a host's name takes the place of the count.
    parts.push_back(part.host.empty() ? part : on_one_host({part}));
  }
  return arrangement == Place::Arrangement::pack ? std::vector{on_one_host(parts)} : parts;
}

Bytes memory_of(const RequestPart& chunk) {
  const std::string written = value_in(chunk, resource::memory);
  return written.empty() ? Bytes{} : parse_size(written, resource::memory);
}

// The scheduler spreads mem= evenly over a job's slots. So if kinds of chunk may go to different hosts, every
// slot must get as much as one of the hungriest. pmem= would not do, because Torque limits each process to
// it.
std::optional<Bytes> job_memory(const Request& request, Place::Arrangement arrangement) {
  // This type's sums cannot overflow.
  Consumables job;
  if (request.parts.size() == 1 || arrangement == Place::Arrangement::pack) {
    for (const RequestPart& chunk : request.parts)
      job.add(resource::memory, memory_of(chunk).count, chunk.count);
  } else {
    std::int64_t most_per_slot = 0;
    for (const RequestPart& chunk : request.parts) {
      most_per_slot =
          std::max(most_per_slot, divide_rounding_up(memory_of(chunk).count, chunk.slots_each().count));
    }
    job.add(resource::memory, most_per_slot, request.slots().count);
  }
  return job.empty() ? std::nullopt : std::optional(Bytes{job[resource::memory]});
}

void add_job_wide_traits(const std::vector<RequestPart>& chunks, Request& request) {
  for (const char* const name : {"arch", "opsys"}) {
    const std::string value = value_in(chunks.front(), name);
    if (std::ranges::any_of(chunks, [&](const RequestPart& chunk) { return value_in(chunk, name) != value; }))
      throw unsupported_on(Manager::torque, fmt::format("a different {} for each chunk", name),
                           "Give all chunks the same, or ask for a property with NAME=true.");
    if (!value.empty()) request.traits[name] = value;
  }
}

bool is_plain_slot(const RequestPart& part) {
  return part == RequestPart{.count = part.count, .ppn = Slots{1}};
}

}  // namespace

Request select_as_nodes(const Request& request) {
  const Place place = request.place.value_or(Place{});
  if (!place.group.empty())
    throw unsupported_on(Manager::torque, "place=group", "Give each chunk a property, as in rack1=true.");
  Request translated = request;
  translated.is_select = false;
  translated.place.reset();
  translated.parts = node_specs(request.parts, place.arrangement);
  translated.mem = job_memory(request, place.arrangement);
  add_job_wide_traits(request.parts, translated);
  if (place.exclusive) translated.access = Access::single_job;
  const bool scatters = place.arrangement == Place::Arrangement::scatter;
  // Torque's server refuses nodes=N beyond the number of its hosts, and has no such limit on procs=.
  if (!scatters && request.slots() > Slots{1} && std::ranges::all_of(translated.parts, is_plain_slot)) {
    translated.procs = request.slots();
    translated.parts = Request{}.parts;
  } else {
    translated.match = MatchPolicy{.exact_node = scatters};
  }
  return translated;
}

std::vector<ExecHost> hosts_with_ranks(const Request& request, const Cluster& allocation) {
  Request chunks{.parts = request.parts, .is_select = true, .place = request.place};
  // Every host has been chosen for these already.
  for (RequestPart& chunk : chunks.parts) {
    std::erase_if(chunk.resources,
                  [](const auto& each) { return each.first == resource::memory || is_job_wide(each.first); });
  }
  const PlacementPolicy in_order{.allocation = AllocationPolicy::first_available};
  const Decision decision = decide(chunks, allocation, in_order);
  if (decision.outcome != Outcome::run) {
    throw Error(fmt::format("the job's hosts do not hold the chunks of {}.", short_form(request)),
                "Submit it again, and do not change its nodes with qalter or qrun.");
  }
  const ResolvedRequest resolved = resolve(chunks, allocation, in_order);
  std::vector<ExecHost> hosts;
  for (const HostSlots& host : decision.placement) {
    hosts.push_back(
        {.name = allocation[host.node].name, .slots = host.slots, .consumables = host.consumables});
    if (resolved.is_uniform) resolved.fill_in(hosts.back().consumables, host.slots);
  }
  return hosts;
}

}  // namespace berth
