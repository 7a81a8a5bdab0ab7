#include "launch/deadlock_detector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace berth::launch {

DeadlockDetector::DeadlockDetector(const RankMap& rank_map, const Timeouts& timeouts)
    : rank_map_(rank_map), timeouts_(timeouts), nodes_(rank_map.nodes.size()) {}

// This is Mattern's four-counter method of termination detection. Counts only grow. So if two rounds agree,
// all counts held together at a moment between them. If then as many packets were received as sent, and every
// rank was seen blocked afterwards, nothing can ever wake one.
std::optional<std::string> DeadlockDetector::judge(const std::vector<ProgressSample>& round) {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  for (const ProgressSample& sample : round) {
    sent += sample.sent;
    received += sample.received;
  }
  const bool moved = std::exchange(packets_, sent + received) != sent + received;
  if (moved || std::ranges::none_of(round, &ProgressSample::monitored)) {
    quiet_rounds_ = 0;
    std::ranges::fill(nodes_, BlockedNode{});
    return std::nullopt;
  }
  ++quiet_rounds_;
  for (std::size_t node = 0; node < round.size(); ++node) {
    if (!round[node].waits.empty()) nodes_[node] = {nodes_[node].times_seen + 1, quiet_rounds_, round[node]};
  }

  // The first sighting may date from before the last packet.
  const bool all_blocked = std::ranges::all_of(nodes_, [&](const BlockedNode& node) {
    return node.times_seen >= 2 && 2 * node.last_seen > quiet_rounds_;
  });
  const bool in_flight = sent != received || std::ranges::any_of(nodes_, [](const BlockedNode& node) {
                           return node.sample.unfinished;
                         });
  if (all_blocked && !in_flight)
    return fmt::format("deadlock: every rank is blocked in {}, and no message is in flight.{}", libraries(),
                       blocked_ranks_text());
  if (all_blocked && has_lasted(timeouts_.node)) {
    return fmt::format(
        "every rank is blocked in {}, and what is in flight has not arrived in {}. A node seems cut off.{}",
        libraries(), counted(timeouts_.node->count(), "second"), blocked_ranks_text());
  }
  if (has_lasted(timeouts_.quiescence))
    return fmt::format("no MPI progress in {}, the limit of -q.",
                       counted(timeouts_.quiescence->count(), "second"));
  return std::nullopt;
}

bool DeadlockDetector::has_lasted(std::optional<Seconds> limit) const {
  return limit && quiet_rounds_ * sample_interval >= *limit;
}

std::string DeadlockDetector::libraries() const {
  std::set<std::string> names;
  for (const BlockedNode& node : nodes_) {
    for (const auto& [rank, wait] : node.sample.waits)
      names.insert(wait.starts_with("sh") ? "OpenSHMEM" : "MPI");
  }
  return listed({names.begin(), names.end()}, "or");
}

std::string DeadlockDetector::blocked_ranks_text() const {
  // Ranks of one node that are blocked in the same call share a line.
  std::map<int, std::string> lines;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    std::map<std::string, std::vector<int>> ranks_in;
    for (const auto& [rank, wait] : nodes_[node].sample.waits) ranks_in[wait].push_back(rank);
    for (const auto& [wait, ranks] : ranks_in)
      lines[ranks.front()] =
          fmt::format("\n{} on {}: {}", ranks_text(ranks), rank_map_.nodes[node].name, wait);
  }
  std::string text;
  for (const auto& [rank, line] : lines) text += line;
  return text;
}

}  // namespace berth::launch
