#include "maui_policy/suggestion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "maui_policy/placement.hpp"

namespace berth {
namespace {

// As many of the properties of the request's first part as some single node has together.
std::vector<std::string> attainable_properties(const Request& request, const Cluster& cluster) {
  constexpr std::size_t most_considered = 16;
  const auto& asked = request.parts.front().properties;
  ChunkSpec wanted{.size = Slots{1}};
  for (std::size_t index = 0; index < std::min(asked.size(), most_considered); ++index) {
    wanted.properties.push_back(asked[index]);
    if (std::ranges::none_of(cluster, [&](const Node& node) { return wanted.suits(node); }))
      wanted.properties.pop_back();
  }
  return wanted.properties;
}

// Tries other numbers of nodes and cores, while it keeps the request's other conditions.
class AlternativeFinder {
 public:
  AlternativeFinder(const Request& request, ResolvedRequest resolved, const Cluster& cluster)
      : request_(request), trial_(std::move(resolved)), match_(trial_.match), cluster_(cluster) {
    trial_.named.clear();
    trial_.why_impossible.clear();
  }

  // A request for `total` cores in equal chunks, which are as large as the cluster allows.
  std::optional<Request> evenly(Slots total, const std::vector<std::string>& properties) {
    // The site's own rule is not known for procs=, so the suggestion must hold under the strictest.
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
    const AvailableSlotsOn available_on = available_when_idle(cluster_, trial_);
    std::map<std::uint32_t, Slots> across;
    Slots largest;
    for (NodeIndex node = 0; node < cluster_.size(); ++node) {
      const AvailableSlots available = available_on(node);
      Slots& group = across[trial_.host_groups.empty() ? 0 : trial_.host_groups[node]];
      group += available.spanning;
      largest = std::max({largest, available.slots, group});
    }
    return largest;
  }

 private:
  bool fits(const ChunkSpec& spec, MatchPolicy match) {
    trial_.match = match;
    trial_.chunk_specs = {spec};
    trial_.memory_per_slot = request_.memory_per_slot(spec.size * spec.chunks);
    return fits_when_idle(trial_, cluster_);
  }

  const Request& request_;
  ResolvedRequest trial_;
  MatchPolicy match_;
  const Cluster& cluster_;
};

std::string suggest_looser_conditions(const ResolvedRequest& resolved, const Cluster& cluster) {
  Bytes most;
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    if (resolved.allows(node)) most = std::max(most, cluster[node].memory.value_or(Bytes{}));
  }
  if (most > Bytes{})
    return fmt::format("Ask for less memory: the most on such a host is {}.", size_text(most));
  return fmt::format("No host has {}: ask without that.", listed(resolved.restrictions, "and"));
}

}  // namespace

std::string suggest_alternative(const Request& request, const ResolvedRequest& resolved,
                                const Cluster& cluster) {
  AlternativeFinder finder(request, resolved, cluster);
  const Slots total = std::min(request.slots(), finder.largest_job());
  if (total == Slots{}) return suggest_looser_conditions(resolved, cluster);
  const auto properties = attainable_properties(request, cluster);

  auto even = finder.evenly(total, properties);
  if (!even && !properties.empty()) even = finder.evenly(total, {});
  std::vector<std::string> forms;
  for (const auto& option : {even, finder.anywhere(total)}) {
    if (option) forms.push_back(short_form(*option));
  }
  if (forms.empty()) return suggest_looser_conditions(resolved, cluster);
  const std::string cores = counted(total.count, "core");
  return total == request.slots() ? fmt::format("For {}, ask for {}.", cores, fmt::join(forms, " or "))
                                  : fmt::format("The most that a job can have is {}: ask for {}.", cores,
                                                fmt::join(forms, " or "));
}

}  // namespace berth
