#include "jdl/geometry.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::jdl {
namespace {

constexpr std::int64_t largest_wish = 1'000'000'000;

Error contradiction(std::string_view a, std::string_view b,
                    std::string_view remedy = "Keep one of them, or make them agree.") {
  return Error(fmt::format("{} contradicts {}.", a, b), remedy);
}

std::int64_t count_or(const std::optional<Wish>& wish, std::int64_t otherwise) {
  return wish ? wish->count : otherwise;
}

std::vector<Part> parts_of(std::initializer_list<std::pair<std::int64_t, std::int64_t>> counts_and_sizes) {
  std::vector<Part> parts;
  for (const auto& [count, size] : counts_and_sizes) {
    if (count > 0 && size > 0) parts.push_back({.count = count, .ppn = Slots{size}});
  }
  return parts;
}

std::vector<Part> whole_node_parts(const Wishes& wishes, const CoresPerNode& cores_per_node) {
  const std::int64_t cpus = count_or(wishes.cpus, 1);
  const std::int64_t share = wishes.hosts ? divide_rounding_up(cpus, wishes.hosts->count) : 1;
  const std::int64_t cores = cores_per_node(Slots{std::max(share, count_or(wishes.granularity, 1))}).count;
  const std::string nodes = fmt::format("WholeNodes on nodes of {} cores", cores);
  if (count_or(wishes.granularity, 1) > cores) throw contradiction(wishes.granularity->words, nodes);
  if (share > cores)
    throw contradiction(wishes.cpus->words, fmt::format("{} and {}", wishes.hosts->words, nodes));
  return parts_of({{count_or(wishes.hosts, divide_rounding_up(cpus, cores)), cores}});
}

std::vector<Part> parts_of_size(const Wishes& wishes, const Wish& ppn) {
  const std::int64_t hosts = count_or(wishes.hosts, count_or(wishes.cpus, ppn.count) / ppn.count);
  if (wishes.cpus && wishes.cpus->count != hosts * ppn.count) {
    throw contradiction(wishes.cpus->words,
                        wishes.hosts ? fmt::format("{} with {}", wishes.hosts->words, ppn.words) : ppn.words,
                        "The CPUs must be the hosts times the cores on each.");
  }
  return parts_of({{hosts, ppn.count}});
}

std::vector<Part> spread_parts(const Wish& hosts, const std::optional<Wish>& cpus) {
  const std::int64_t total = count_or(cpus, hosts.count);
  if (total < hosts.count)
    throw contradiction(hosts.words, cpus->words, "Each host needs at least one of the CPUs.");
  const std::int64_t fuller = total % hosts.count;
  return parts_of({{fuller, total / hosts.count + 1}, {hosts.count - fuller, total / hosts.count}});
}

void set_shape(Request& request, Wishes wishes, const CoresPerNode& cores_per_node) {
  if (wishes.granularity && (wishes.ppn || (wishes.hosts && !wishes.whole_nodes)))
    add_wish(wishes.ppn, *wishes.granularity);
  if (wishes.ppn || wishes.hosts || wishes.whole_nodes) request.match = {.exact_node = true};
  if (wishes.whole_nodes) request.access = Access::single_job;
  if (wishes.ppn) {
    request.parts = parts_of_size(wishes, *wishes.ppn);
  } else if (wishes.whole_nodes) {
    request.parts = whole_node_parts(wishes, cores_per_node);
  } else if (wishes.hosts) {
    request.parts = spread_parts(*wishes.hosts, wishes.cpus);
  } else if (wishes.granularity) {
    const std::int64_t size = wishes.granularity->count;
    const std::int64_t cpus = count_or(wishes.cpus, size);
    request.parts = parts_of({{cpus / size, size}, {1, cpus % size}});
  } else {
    request.procs = Slots{count_or(wishes.cpus, 1)};
  }
}

}  // namespace

void add_wish(std::optional<Wish>& wish, const Wish& added) {
  if (added.count < 1 || added.count > largest_wish)
    throw Error(fmt::format("{} is out of range.", added.words), "Give a whole number from 1 to a billion.");
  if (wish && wish->count != added.count) throw contradiction(added.words, wish->words);
  if (!wish) wish = added;
}

Request request_for(const Wishes& wishes, const CoresPerNode& cores_per_node) {
  Request request;
  set_shape(request, wishes, cores_per_node);
  if (wishes.memory) request.mem = Bytes{wishes.memory->count << 20};
  if (wishes.virtual_memory) request.vmem = Bytes{wishes.virtual_memory->count << 20};
  if (wishes.walltime) request.walltime = std::chrono::minutes(wishes.walltime->count);
  if (wishes.cpu_time) request.cput = std::chrono::minutes(wishes.cpu_time->count);
  // So that qsub's limits hold here too.
  return parse_resource_list(to_resource_list(request));
}

}  // namespace berth::jdl
