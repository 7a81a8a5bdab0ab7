#include "maui_policy/matching.hpp"

#include <algorithm>
#include <set>

namespace berth {
namespace {

// A bipartite matching of candidates to ChunkSpecs, which grows by augmenting paths.
class Matching {
 public:
  Matching(std::span<const ChunkSpec> chunk_specs, std::span<const Candidate> candidates)
      : chunk_specs_(chunk_specs),
        candidates_(candidates),
        hosts_(chunk_specs.size()),
        could_move_(chunk_specs.size()) {
    for (auto& row : could_move_) row.resize(chunk_specs.size());
  }

  // Finds a chunk for the candidate. To free one, it may move earlier candidates to chunks of other specs.
  bool add(std::size_t candidate) {
    auto tried = exhausted_;
    if (find_chunk_for(candidate, tried)) return true;
    // The search could free no chunk of these specs, and later searches could not either.
    exhausted_ = tried;
    return false;
  }

  Placement placement() const {
    Placement hosts;
    for (std::size_t spec = 0; spec < chunk_specs_.size(); ++spec) {
      for (const std::size_t host : hosts_[spec])
        hosts.push_back({candidates_[host].node, chunk_specs_[spec].size, chunk_specs_[spec].consumables});
    }
    return hosts;
  }

 private:
  bool has_open_chunk(std::size_t spec) const { return std::ssize(hosts_[spec]) < chunk_specs_[spec].chunks; }

  bool find_chunk_for(std::size_t candidate, std::bitset<most_chunk_specs>& tried) {
    for (const bool by_moving : {false, true}) {
      for (std::size_t spec = 0; spec < chunk_specs_.size(); ++spec) {
        if (!candidates_[candidate].chunk_specs[spec] || tried[spec]) continue;
        if (by_moving ? open_chunk(spec, tried) : has_open_chunk(spec)) {
          assign(candidate, spec);
          return true;
        }
      }
    }
    return false;
  }

  // Makes one chunk of this spec open, if need be by moving one of its hosts to another spec.
  bool open_chunk(std::size_t spec, std::bitset<most_chunk_specs>& tried) {
    if (has_open_chunk(spec)) return true;
    tried.set(spec);
    for (std::size_t other = 0; other < chunk_specs_.size(); ++other) {
      if (tried[other]) continue;
      // An entry is out of date if its host has since moved to another spec.
      auto& movers = could_move_[spec][other];
      while (!movers.empty() && !hosts_[spec].contains(movers.back())) movers.pop_back();
      if (movers.empty() || !open_chunk(other, tried)) continue;
      hosts_[spec].erase(movers.back());
      assign(movers.back(), other);
      return true;
    }
    return false;
  }

  void assign(std::size_t candidate, std::size_t spec) {
    hosts_[spec].insert(candidate);
    for (std::size_t other = 0; other < chunk_specs_.size(); ++other) {
      if (other != spec && candidates_[candidate].chunk_specs[other]) {
        could_move_[spec][other].push_back(static_cast<std::uint32_t>(candidate));
      }
    }
  }

  std::span<const ChunkSpec> chunk_specs_;
  std::span<const Candidate> candidates_;
  std::vector<std::set<std::size_t>> hosts_;
  // could_move_[a][b] lists the hosts that have a chunk of spec a, and that would also suit spec b.
  std::vector<std::vector<std::vector<std::uint32_t>>> could_move_;
  std::bitset<most_chunk_specs> exhausted_;
};

}  // namespace

std::optional<Placement> match_exactly(std::span<const ChunkSpec> chunk_specs,
                                       std::span<const Candidate> candidates) {
  std::int64_t missing = 0;
  for (const ChunkSpec& spec : chunk_specs) missing += spec.chunks;
  if (missing > std::ssize(candidates)) return std::nullopt;

  if (chunk_specs.size() == 1) {
    Placement first_hosts;
    first_hosts.reserve(static_cast<std::size_t>(missing));
    for (const Candidate& host : candidates.first(static_cast<std::size_t>(missing)))
      first_hosts.push_back({host.node, chunk_specs.front().size, chunk_specs.front().consumables});
    return first_hosts;
  }
  Matching matching(chunk_specs, candidates);
  for (std::size_t candidate = 0; candidate < candidates.size() && missing > 0; ++candidate) {
    if (matching.add(candidate)) --missing;
  }
  if (missing > 0) return std::nullopt;
  return matching.placement();
}

}  // namespace berth
