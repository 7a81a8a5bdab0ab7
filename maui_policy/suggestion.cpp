#include "maui_policy/suggestion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "maui_policy/placement.hpp"
#include "maui_policy/resource_value.hpp"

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
    trial_.is_uniform = true;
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
    const Bytes per_slot = request_.memory_per_slot(spec.size * spec.chunks);
    std::erase_if(trial_.needs, [](const Need& need) { return need.resource == resource::memory; });
    trial_.needs.push_back({.resource = std::string(resource::memory), .amount = per_slot.count});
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

// Cuts one chunk of the part down to what the node has. Also returns how much of the part that leaves, as a
// sum with up to 1 for each of its resources.
std::pair<RequestPart, double> cut_to_fit(RequestPart part, const Node& node,
                                          const ResolvedRequest& resolved) {
  const auto fraction = [](std::int64_t kept, std::int64_t asked) {
    return static_cast<double>(kept) / static_cast<double>(asked);
  };
  part.host.clear();
  double kept = fraction(std::min(part.slots_each(), node.cores).count, part.slots_each().count);
  if (part.slots_each() > node.cores) {
    part.ppn = node.cores;
    for (auto* const count : {&part.mpiprocs, &part.ompthreads})
      *count = std::min(*count, std::optional(node.cores.count));
  }
  std::erase_if(part.properties, [&](const std::string& property) { return !node.has(property); });
  kept += static_cast<double>(part.properties.size());
  for (const auto& [name, value] : std::exchange(part.resources, {})) {
    const auto asked = resolved.total(name) > 0 ? parse_amount(value) : std::nullopt;
    if (asked ? asked->count <= node.capacity(name) : node.matches(name, value) || name == resource::memory) {
      part.resources[name] = value;
      ++kept;
    } else if (asked && node.capacity(name) > 0) {
      part.resources[name] = to_string(Amount{node.capacity(name), asked->is_size});
      kept += fraction(node.capacity(name), asked->count);
    }
  }
  if (part.resources.empty()) part.gpu_flags.clear();
  return {part, kept};
}

// For a request with GPUs or with select=. It keeps the form of the largest part, with the chunk that comes
// closest on some node, and as many such chunks as fit.
std::string suggest_smaller_chunks(Request request, const ResolvedRequest& resolved, const Cluster& cluster) {
  const RequestPart asked = std::ranges::max(request.parts, {}, [](const RequestPart& part) {
    return std::pair(part.resources.size(), part.slots_each() * part.count);
  });
  std::pair<RequestPart, double> best{{}, 0};
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    if (!resolved.allows(node)) continue;
    if (auto cut = cut_to_fit(asked, cluster[node], resolved); cut.second > best.second)
      best = std::move(cut);
  }
  request.parts = {best.first};
  request.gres = request.software = {};
  request.mpi.reset();
  const auto fits = [&](std::int64_t chunks) {
    request.parts.front().count = chunks;
    ResolvedRequest trial = resolve(request, cluster, {.match = resolved.match});
    trial.allowed = resolved.allowed;
    trial.host_groups = resolved.host_groups;
    trial.node_sets = resolved.node_sets;
    return fits_when_idle(trial, cluster);
  };
  std::int64_t most = 0;
  for (std::int64_t too_many = asked.count + 1; too_many - most > 1;) {
    const std::int64_t middle = std::midpoint(most, too_many);
    (fits(middle) ? most : too_many) = middle;
  }
  if (most == 0) return suggest_looser_conditions(resolved, cluster);
  request.parts.front().count = most;
  return fmt::format("The nearest request that fits is {}.", short_form(request));
}

// Returns "" unless a generic resource is what is short.
std::string suggest_fewer_generic_resources(const Request& request, const ResolvedRequest& resolved,
                                            const Cluster& cluster) {
  const Consumables all = request.generic_resources();
  for (const auto& [name, amount] : all) {
    const auto global = std::ranges::find(resolved.global_needs, name, &GlobalNeed::resource);
    std::int64_t most = global != resolved.global_needs.end() ? global->capacity : 0;
    for (NodeIndex node = 0; global == resolved.global_needs.end() && node < cluster.size(); ++node)
      most = std::max(most, cluster[node].capacity(name));
    if (most == 0)
      return fmt::format("Leave it out, or have the site add NODECFG[GLOBAL] GRES={}:COUNT to maui.cfg.",
                         name);
    if (amount > most) return fmt::format("Ask for at most gres={}:{}.", name, most);
  }
  return {};
}

}  // namespace

std::string suggest_alternative(const Request& request, const ResolvedRequest& resolved,
                                const Cluster& cluster) {
  if (std::string fewer = suggest_fewer_generic_resources(request, resolved, cluster); !fewer.empty())
    return fewer;
  if (request.is_select || resolved.total(resource::gpus) > 0)
    return suggest_smaller_chunks(request, resolved, cluster);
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
