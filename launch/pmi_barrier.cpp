#include "launch/pmi_barrier.hpp"

#include <algorithm>
#include <utility>

namespace berth::launch {
namespace {

// Up to this many bytes, to send all keys costs less than a few requests would.
constexpr std::size_t most_bytes_for_all = std::size_t{16} << 10;

KeyValues merged(const std::vector<KeyValues>& parts) {
  KeyValues all;
  for (const KeyValues& part : parts) all.insert(part.begin(), part.end());
  return all;
}

}  // namespace

std::optional<Barrier> PmiBarrier::enter(Barrier from_node) {
  current_.push_back(std::move(from_node.published));
  if (!entered_.count_answer()) return std::nullopt;
  Round round = std::exchange(current_, {});
  std::size_t bytes = 0;
  for (const KeyValues& part : round) {
    for (const auto& [key, value] : part) bytes += key.size() + value.size();
  }
  if (bytes <= most_bytes_for_all) return Barrier{merged(round)};
  for (std::size_t part = 0; part < round.size(); ++part) {
    for (const auto& entry : round[part]) places_[entry.first] = {withheld_.size(), part};
  }
  withheld_.push_back(std::move(round));
  return Barrier{.withholds_keys = true};
}

KeyAnswer PmiBarrier::answer(std::size_t node, const KeyRequest& request) {
  const auto place = places_.find(request.key);
  if (place == places_.end()) return {request.key};
  const Round& round = withheld_[place->second.round];
  const std::size_t many_requests = std::max<std::size_t>(requests_from_.size() / 8, 32);
  return {request.key, ++requests_from_[node] > many_requests ? merged(round) : round[place->second.part]};
}

}  // namespace berth::launch
