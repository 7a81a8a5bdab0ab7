#include "maui_policy/suggestion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "maui_policy/placement.hpp"

namespace berth {
namespace {

// The first part's properties, as far as one node has them all.
std::vector<std::string> attainable_properties(const Request& request, const Cluster& cluster) {
  constexpr std::size_t most_considered = 16;
  const auto& asked = request.parts.front().properties;
  Kind wish{.size = Slots{1}};
  for (std::size_t index = 0; index < std::min(asked.size(), most_considered); ++index) {
    wish.properties.push_back(asked[index]);
    if (std::ranges::none_of(cluster, [&](const Node& node) { return wish.suits(node); }))
      wish.properties.pop_back();
  }
  return wish.properties;
}

// Tries other shapes under the rest of a demand's conditions.
class Adviser {
 public:
  Adviser(const Request& request, Demand demand, const Cluster& cluster)
      : request_(request), trial_(std::move(demand)), match_(trial_.match), cluster_(cluster) {
    trial_.named.clear();
    trial_.obstacle.clear();
  }

  // The same cores on equal nodes, as few as possible.
  std::optional<Request> evenly(Slots total, const std::vector<std::string>& properties) {
    // The site's own rule is not known for procs=, so the advice must hold under the strictest.
    const MatchPolicy match = request_.procs ? MatchPolicy{true, true} : match_;
    for (Slots ppn = std::min(total, most_slots_per_node); ppn > Slots{}; ppn -= Slots{1}) {
      if (total.count % ppn.count == 0 && fits({total / ppn, ppn, match.exact_proc, properties}, match))
        return Request{.parts = {{.count = total / ppn, .ppn = ppn, .properties = properties}}};
    }
    return std::nullopt;
  }

  std::optional<Request> anywhere(Slots total) {
    return fits({total.count, Slots{1}}, {}) ? std::optional(Request{.procs = total}) : std::nullopt;
  }

  Slots largest_job() const {
    const RoomOf room_of = room_when_idle(cluster_, trial_);
    std::map<std::uint32_t, Slots> across;
    Slots largest;
    for (NodeIndex node = 0; node < cluster_.size(); ++node) {
      const Room room = room_of(node);
      Slots& group = across[trial_.host_groups.empty() ? 0 : trial_.host_groups[node]];
      group += room.spanning;
      largest = std::max({largest, room.slots, group});
    }
    return largest;
  }

 private:
  bool fits(const Kind& kind, MatchPolicy match) {
    trial_.match = match;
    trial_.kinds = {kind};
    trial_.memory_per_slot = request_.memory_per_slot(kind.size * kind.blocks);
    return fits_when_idle(trial_, cluster_);
  }

  const Request& request_;
  Demand trial_;
  MatchPolicy match_;
  const Cluster& cluster_;
};

std::string advise_on_conditions(const Demand& demand, const Cluster& cluster) {
  Bytes most;
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    if (demand.allows(node)) most = std::max(most, cluster[node].memory.value_or(Bytes{}));
  }
  if (most > Bytes{})
    return fmt::format("Ask for less memory: the most on such a host is {}.", size_text(most));
  return fmt::format("No host has {}: ask without that.", listed(demand.restrictions, "and"));
}

}  // namespace

std::string advise(const Request& request, const Demand& demand, const Cluster& cluster) {
  Adviser adviser(request, demand, cluster);
  const Slots total = std::min(request.slots(), adviser.largest_job());
  if (total == Slots{}) return advise_on_conditions(demand, cluster);
  const auto properties = attainable_properties(request, cluster);

  auto even = adviser.evenly(total, properties);
  if (!even && !properties.empty()) even = adviser.evenly(total, {});
  std::vector<std::string> shapes;
  for (const auto& option : {even, adviser.anywhere(total)}) {
    if (option) shapes.push_back(shape(*option));
  }
  if (shapes.empty()) return advise_on_conditions(demand, cluster);
  const std::string cores = counted(total.count, "core");
  return total == request.slots() ? fmt::format("For {}, ask for {}.", cores, fmt::join(shapes, " or "))
                                  : fmt::format("The most that a job can have is {}: ask for {}.", cores,
                                                fmt::join(shapes, " or "));
}

}  // namespace berth
