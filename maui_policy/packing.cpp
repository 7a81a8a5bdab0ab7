#include "maui_policy/packing.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace berth {
namespace {

// Maps a number of chunks to how many hosts can hold just that many. The largest capacity comes first.
using HostsByCapacity = std::map<std::int64_t, std::int64_t, std::greater<>>;

// How many chunks the given number of largest hosts can hold together.
std::int64_t capacity_of_largest(const HostsByCapacity& by_capacity, std::int64_t hosts) {
  std::int64_t chunks = 0;
  for (auto row = by_capacity.begin(); row != by_capacity.end() && hosts > 0; ++row) {
    chunks += row->first * std::min(hosts, row->second);
    hosts -= row->second;
  }
  return chunks;
}

std::optional<std::int64_t> fewest_hosts(const HostsByCapacity& by_capacity, std::int64_t chunks) {
  std::int64_t hosts = 0;
  for (auto row = by_capacity.begin(); row != by_capacity.end() && chunks > 0; ++row) {
    const std::int64_t taken = std::min(row->second, divide_rounding_up(chunks, row->first));
    hosts += taken;
    chunks -= taken * row->first;
  }
  if (chunks > 0) return std::nullopt;
  return hosts;
}

}  // namespace

std::optional<Placement> pack_one_spec(const ChunkSpec& spec, std::span<const Candidate> candidates) {
  Placement placement;
  std::int64_t missing = spec.chunks;
  const auto capacity = [&](const Candidate& host) {
    const std::int64_t by_slots = host.available / spec.size;
    return spec.consumables.empty() ? by_slots
                                    : std::min(by_slots, spec.consumables.times_within(host.consumables));
  };
  const auto fill = [&](const Candidate& host) {
    const std::int64_t chunks = std::min(missing, capacity(host));
    if (chunks == 0) return;
    placement.push_back({host.node, spec.size * chunks});
    placement.back().consumables.add(spec.consumables, chunks);
    missing -= chunks;
  };

  HostsByCapacity unvisited;
  for (const Candidate& host : candidates) {
    if (host.in_use) {
      fill(host);
    } else {
      ++unvisited[capacity(host)];
    }
  }
  auto hosts_left = fewest_hosts(unvisited, missing);
  if (!hosts_left) return std::nullopt;

  for (const Candidate& host : candidates) {
    if (missing == 0) break;
    if (host.in_use) continue;
    const std::int64_t chunks = capacity(host);
    --unvisited[chunks];
    // Use this host if the later candidates can then still take the rest without an extra host.
    if (chunks + capacity_of_largest(unvisited, *hosts_left - 1) >= missing) {
      fill(host);
      --*hosts_left;
    }
  }
  return placement;
}

}  // namespace berth
