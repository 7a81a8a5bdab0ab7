#include "jdl/geometry.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::jdl {
namespace {

constexpr std::int64_t largest_amount = 1'000'000'000;

Error contradiction(std::string_view a, std::string_view b,
                    std::string_view remedy = "Keep one of them, or make them agree.") {
  return Error(fmt::format("{} contradicts {}.", a, b), remedy);
}

std::int64_t count_or(const std::optional<RequestedAmount>& amount, std::int64_t otherwise) {
  return amount ? amount->count : otherwise;
}

std::vector<RequestPart> parts_of(
    std::initializer_list<std::pair<std::int64_t, std::int64_t>> counts_and_sizes) {
  std::vector<RequestPart> parts;
  for (const auto& [count, size] : counts_and_sizes) {
    if (count > 0 && size > 0) parts.push_back({.count = count, .ppn = Slots{size}});
  }
  return parts;
}

std::vector<RequestPart> whole_node_parts(const RequestedResources& requested,
                                          const CoresPerNode& cores_per_node) {
  const std::int64_t cpus = count_or(requested.cpus, 1);
  const std::int64_t cpus_per_host = requested.hosts ? divide_rounding_up(cpus, requested.hosts->count) : 1;
  const std::int64_t cores =
      cores_per_node(Slots{std::max(cpus_per_host, count_or(requested.granularity, 1))}).count;
  const std::string nodes = fmt::format("WholeNodes on nodes of {} cores", cores);
  if (count_or(requested.granularity, 1) > cores) throw contradiction(requested.granularity->words, nodes);
  if (cpus_per_host > cores)
    throw contradiction(requested.cpus->words, fmt::format("{} and {}", requested.hosts->words, nodes));
  return parts_of({{count_or(requested.hosts, divide_rounding_up(cpus, cores)), cores}});
}

std::vector<RequestPart> parts_of_size(const RequestedResources& requested, const RequestedAmount& ppn) {
  const std::int64_t hosts = count_or(requested.hosts, count_or(requested.cpus, ppn.count) / ppn.count);
  if (requested.cpus && requested.cpus->count != hosts * ppn.count) {
    throw contradiction(
        requested.cpus->words,
        requested.hosts ? fmt::format("{} with {}", requested.hosts->words, ppn.words) : ppn.words,
        "The CPUs must be the hosts times the cores on each.");
  }
  return parts_of({{hosts, ppn.count}});
}

std::vector<RequestPart> spread_parts(const RequestedAmount& hosts,
                                      const std::optional<RequestedAmount>& cpus) {
  const std::int64_t total = count_or(cpus, hosts.count);
  if (total < hosts.count)
    throw contradiction(hosts.words, cpus->words, "Each host needs at least one of the CPUs.");
  const std::int64_t fuller = total % hosts.count;
  return parts_of({{fuller, total / hosts.count + 1}, {hosts.count - fuller, total / hosts.count}});
}

void set_geometry(Request& request, RequestedResources requested, const CoresPerNode& cores_per_node) {
  if (requested.granularity && (requested.ppn || (requested.hosts && !requested.whole_nodes)))
    set_amount(requested.ppn, *requested.granularity);
  if (requested.ppn || requested.hosts || requested.whole_nodes) request.match = {.exact_node = true};
  if (requested.whole_nodes) request.access = Access::single_job;
  if (requested.ppn) {
    request.parts = parts_of_size(requested, *requested.ppn);
  } else if (requested.whole_nodes) {
    request.parts = whole_node_parts(requested, cores_per_node);
  } else if (requested.hosts) {
    request.parts = spread_parts(*requested.hosts, requested.cpus);
  } else if (requested.granularity) {
    const std::int64_t size = requested.granularity->count;
    const std::int64_t cpus = count_or(requested.cpus, size);
    request.parts = parts_of({{cpus / size, size}, {1, cpus % size}});
  } else if (requested.gpus) {
    // The CPUs are of use only beside the GPUs.
    request.parts = parts_of({{1, count_or(requested.cpus, 1)}});
  } else {
    request.procs = Slots{count_or(requested.cpus, 1)};
  }
  for (RequestPart& part : request.parts) {
    if (requested.gpus) part.resources[std::string(resource::gpus)] = std::to_string(requested.gpus->count);
  }
}

}  // namespace

void set_amount(std::optional<RequestedAmount>& amount, const RequestedAmount& added) {
  if (added.count < 1 || added.count > largest_amount)
    throw Error(fmt::format("{} is out of range.", added.words), "Give a whole number from 1 to a billion.");
  if (amount && amount->count != added.count) throw contradiction(added.words, amount->words);
  if (!amount) amount = added;
}

Request request_for(const RequestedResources& requested, const CoresPerNode& cores_per_node) {
  Request request;
  set_geometry(request, requested, cores_per_node);
  if (requested.memory) request.mem = Bytes{requested.memory->count << 20};
  if (requested.virtual_memory) request.vmem = Bytes{requested.virtual_memory->count << 20};
  if (requested.walltime) request.walltime = std::chrono::minutes(requested.walltime->count);
  if (requested.cpu_time) request.cput = std::chrono::minutes(requested.cpu_time->count);
  // The request is written out and parsed again, so that qsub's limits apply to it too.
  return parse_resource_list(to_resource_list(request));
}

}  // namespace berth::jdl
