#include "queue/engines/openpbs/chunks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/text.hpp"
#include "managers/openpbs/client.hpp"
#include "maui_policy/select.hpp"
#include "queue/cluster_engine.hpp"
#include "resources/context_rule.hpp"

namespace berth::openpbs {
namespace {

RequestPart chunk_for(RequestPart part, const Request& request, const NodeNames& names) {
  if (!part.gpu_flags.empty()) throw unsupported_on(Manager::openpbs, "a mode for GPUs", "Leave it out.");
  if (!part.host.empty() && !names.find(part.host)) part.properties.push_back(std::exchange(part.host, {}));
  for (const std::string& property : part.properties) part.resources[property] = "True";
  part.mpiprocs = part.slots_each().count;
  if (request.mem) {
    const std::int64_t kibibytes_per_slot =
        divide_rounding_up(request.mem->count, 1024 * request.slots().count);
    part.resources[std::string(resource::memory)] =
        fmt::format("{}kb", kibibytes_per_slot * part.slots_each().count);
  }
  return part;
}

// One term of select=. This reads only what berth needs, since a site may have resources of any form.
struct Term {
  explicit Term(std::string_view text) {
    for (const std::string_view field : split(text, ':')) {
      const auto [name, value] = split_assignment(field);
      if (!value) count = parse_integer(name).value_or(1);
      if (same_ignoring_case(name, "ncpus")) cores.count = parse_integer(value.value_or("")).value_or(1);
      if (same_ignoring_case(name, "host")) host = value.value_or("");
      names_contexts = names_contexts || same_ignoring_case(name, contexts_resource);
    }
  }

  std::int64_t count = 1;
  Slots cores{1};
  std::string_view host;
  bool names_contexts = false;
};

// A chunk that has a host to itself counts what the node's ledger would grant it. Chunks that may share a
// host share their contexts too, so each counts only its cores' part of the node's.
double contexts_on(const Node& node, const Fabric& fabric, Slots cores, bool is_scattered,
                   bool shares_contexts) {
  if (!shares_contexts) return static_cast<double>(cores.count);
  const Contexts all = fabric.usable;
  if (is_scattered)
    return static_cast<double>(
        contexts_due({cores}, {fabric.ranks_per_context, all, all, node.cores, node.cores}).count);
  // OpenPBS adds these up in floating point, where a multiple of 1/64 has no rounding error.
  return std::floor(64.0 * static_cast<double>(all.count * cores.count) /
                    static_cast<double>(node.cores.count)) /
         64;
}

// The least over the nodes that could take the chunk, so that the count rules out none that has enough.
double contexts_for(const Term& term, bool is_scattered, bool shares_contexts, const Cluster& cluster) {
  std::optional<double> least;
  for (const Node& node : cluster) {
    if (node.cores < term.cores || !(term.host.empty() || same_ignoring_case(term.host, node.name))) continue;
    // A request for contexts would rule out this node, which has no adapter.
    if (!node.fabric) return 0;
    const double contexts = contexts_on(node, *node.fabric, term.cores, is_scattered, shares_contexts);
    if (contexts > 0) least = std::min(least.value_or(contexts), contexts);
  }
  return least.value_or(0);
}

}  // namespace

Chunks chunks_for(const Request& request, const Cluster& cluster, const PlacementPolicy& policy) {
  const bool is_exclusive = std::max(request.access, policy.access) == Access::single_job;
  if (request.is_select) {
    Place place = request.place.value_or(Place{});
    place.exclusive = place.exclusive || is_exclusive;
    return {select_text(request.parts), request.place || is_exclusive ? to_string(place) : ""};
  }
  const NodeNames names(cluster);
  std::vector<RequestPart> parts = request.parts;
  if (request.procs) parts = {{.count = request.procs->count}};
  for (RequestPart& part : parts) part = chunk_for(part, request, names);
  const bool is_scattered = match_policy_for(request, policy).exact_node;
  return {select_text(parts),
          fmt::format("{}{}", is_scattered ? "scatter" : "free", is_exclusive ? ":exclhost" : "")};
}

std::string with_contexts(const Chunks& chunks, bool shares_contexts, const Cluster& cluster) {
  const auto place = split(chunks.place, ':');
  const auto place_has = [&](std::string_view word) { return std::ranges::count(place, word) > 0; };
  const auto terms = split(chunks.select, '+');
  if (place_has("pack") || (terms.size() == 1 && Term(terms.front()).count == 1)) return chunks.select;
  std::vector<std::string> result;
  for (const std::string_view text : terms) {
    const Term term(text);
    const double contexts = term.names_contexts || term.cores == Slots{}
                                ? 0
                                : contexts_for(term, place_has("scatter"), shares_contexts, cluster);
    result.push_back(contexts > 0 ? fmt::format("{}:{}={}", text, contexts_resource, contexts)
                                  : std::string(text));
  }
  return fmt::to_string(fmt::join(result, "+"));
}

}  // namespace berth::openpbs
