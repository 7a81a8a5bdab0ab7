#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "maui_policy/packing.hpp"

namespace berth {
namespace {

// Bin packing by branch and bound. The search visits the hosts from the largest down, and tries each way to
// fill a host, the fullest first. Its first descent is therefore the first-fit decreasing heuristic.
class BinPackingSearch {
 public:
  BinPackingSearch(std::span<const ChunkSpec> chunk_specs, std::span<const Candidate> candidates)
      : chunk_specs_(chunk_specs),
        hosts_(candidates.begin(), candidates.end()),
        order_(chunk_specs.size()),
        spare_(chunk_specs.size()) {
    std::ranges::stable_sort(hosts_, std::greater{},
                             [](const Candidate& c) { return std::pair(c.in_use, c.available); });
    std::vector<std::int64_t> suitable(chunk_specs.size());
    for (const Candidate& host : hosts_) {
      available_before_.push_back(available_before_.back() + host.available);
      hosts_in_use_ += host.in_use ? 1 : 0;
      for (std::size_t spec = 0; spec < chunk_specs.size(); ++spec) {
        spare_[spec] += capacity(host, spec);
        suitable[spec] += host.chunk_specs[spec] ? 1 : 0;
      }
    }
    for (const ChunkSpec& spec : chunk_specs) {
      missing_.push_back(spec.chunks);
      missing_slots_ += spec.size * spec.chunks;
    }
    // The specs that suit the fewest hosts go first, and among equals those with the largest chunks.
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(
        order_, {}, [&](std::size_t k) { return std::pair(suitable[k], -chunk_specs[k].size.count); });
  }

  Fit run() {
    const std::int64_t fewest_possible = hosts_still_needed();
    // The first descent always completes. The limit applies only to backtracking.
    auto steps = static_cast<std::int64_t>(step_limit / chunk_specs_.size() + hosts_.size() + 1);
    for (; steps > 0; --steps) {
      if (missing_slots_ == Slots{} && new_hosts_ < best_hosts_) keep_as_best();
      if (best_ && best_hosts_ == fewest_possible) break;
      if (worth_descending()) {
        descend();
      } else if (!try_next_filling()) {
        break;
      }
    }
    return {best_, steps > 0};
  }

 private:
  static constexpr std::size_t step_limit = 2'000'000;
  static constexpr std::int64_t too_many = std::numeric_limits<std::int32_t>::max();

  // How many chunks of each spec one host has, in the order of order_.
  struct Filling {
    std::vector<std::int16_t> chunks;
    Slots slots;
    Consumables consumables;
  };

  // How many more chunks of the spec the host could take, beside those of a filling.
  std::int64_t capacity(const Candidate& host, std::size_t spec, const Filling& beside = {}) const {
    if (!host.chunk_specs[spec]) return 0;
    std::int64_t chunks = (host.available - beside.slots) / chunk_specs_[spec].size;
    for (const auto& [name, amount] : chunk_specs_[spec].consumables)
      chunks = std::min(chunks, (host.consumables[name] - beside.consumables[name]) / amount);
    return chunks;
  }

  const Candidate& current_host() const { return hosts_[path_.size() - 1]; }

  // A lower bound on the further hosts that are needed, from the slots of the unvisited hosts alone.
  std::int64_t hosts_still_needed() const {
    const auto enough =
        std::ranges::lower_bound(available_before_, available_before_[path_.size()] + missing_slots_);
    if (enough == available_before_.end()) return too_many;
    return std::max<std::int64_t>(
        0, enough - available_before_.begin() - std::max(hosts_in_use_, std::ssize(path_)));
  }

  bool worth_descending() {
    if (missing_slots_ == Slots{} || new_hosts_ + hosts_still_needed() >= best_hosts_) return false;
    if (!std::ranges::equal(missing_, spare_, std::less_equal{})) return false;
    if (!path_.empty() && is_dominated()) return false;
    if (!backtracked_) return true;
    std::vector<std::int64_t> state = missing_;
    state.push_back(std::ssize(path_));
    const auto [seen, is_new] = hosts_used_at_.emplace(std::move(state), new_hosts_);
    if (!is_new && seen->second <= new_hosts_) return false;
    seen->second = new_hosts_;
    return true;
  }

  // Whether another branch is at least as good as this one. That is so if the current host is in use and
  // could take another chunk, or if the host before it is empty and could do all that this one does.
  bool is_dominated() const {
    const Candidate& host = current_host();
    if (path_.back().slots == Slots{}) return false;
    for (std::size_t spec = 0; spec < chunk_specs_.size(); ++spec) {
      if (missing_[spec] > 0 && capacity(host, spec, path_.back()) > 0) return true;
    }
    if (path_.size() == 1) return false;
    const Candidate& previous = hosts_[path_.size() - 2];
    return path_[path_.size() - 2].slots == Slots{} &&
           (previous.chunk_specs & host.chunk_specs) == host.chunk_specs &&
           previous.available >= host.available && host.consumables.times_within(previous.consumables) > 0;
  }

  void change(std::size_t position, std::int64_t chunks) {
    Filling& filling = path_.back();
    const std::size_t spec = order_[position];
    const bool was_used = filling.slots > Slots{};
    filling.chunks[position] = static_cast<std::int16_t>(filling.chunks[position] + chunks);
    filling.slots += chunk_specs_[spec].size * chunks;
    filling.consumables.add(chunk_specs_[spec].consumables, chunks);
    missing_[spec] -= chunks;
    missing_slots_ -= chunk_specs_[spec].size * chunks;
    if (!current_host().in_use) new_hosts_ += (filling.slots > Slots{} ? 1 : 0) - (was_used ? 1 : 0);
  }

  void fill_from(std::size_t position) {
    for (; position < order_.size(); ++position) {
      const std::size_t spec = order_[position];
      change(position, std::min(missing_[spec], capacity(current_host(), spec, path_.back())));
    }
  }

  void count_current_host_as_spare(std::int64_t sign) {
    for (std::size_t spec = 0; spec < chunk_specs_.size(); ++spec) {
      spare_[spec] += sign * capacity(current_host(), spec);
    }
  }

  void descend() {
    path_.push_back({std::vector<std::int16_t>(chunk_specs_.size()), {}});
    count_current_host_as_spare(-1);
    fill_from(0);
  }

  bool try_next_filling() {
    backtracked_ = true;
    while (!path_.empty() && path_.back().slots == Slots{}) {
      count_current_host_as_spare(+1);
      path_.pop_back();
    }
    if (path_.empty()) return false;
    std::size_t last = order_.size() - 1;
    while (path_.back().chunks[last] == 0) --last;
    // Taking only one chunk of the last spec away would leave slots that no other spec comes to fill.
    change(last, last + 1 == order_.size() ? -path_.back().chunks[last] : -1);
    fill_from(last + 1);
    return true;
  }

  void keep_as_best() {
    best_hosts_ = new_hosts_;
    best_.emplace();
    const auto first_spec = static_cast<std::size_t>(std::ranges::find(order_, 0) - order_.begin());
    bool must_find_first = chunk_specs_.front().is_first;
    for (std::size_t host = 0; host < path_.size(); ++host) {
      const Filling& filling = path_[host];
      if (filling.slots == Slots{}) continue;
      const bool is_first = must_find_first && filling.chunks[first_spec] > 0;
      must_find_first = must_find_first && !is_first;
      best_->insert(is_first ? best_->begin() : best_->end(),
                    {hosts_[host].node, filling.slots, filling.consumables});
    }
  }

  std::span<const ChunkSpec> chunk_specs_;
  std::vector<Candidate> hosts_;
  std::vector<std::size_t> order_;
  std::vector<Slots> available_before_ = {Slots{}};
  std::int64_t hosts_in_use_ = 0;

  std::vector<Filling> path_;
  // For each spec, the chunks that are not placed yet, and the chunks that the unvisited hosts could take.
  std::vector<std::int64_t> missing_;
  std::vector<std::int64_t> spare_;
  Slots missing_slots_;
  std::int64_t new_hosts_ = 0;
  bool backtracked_ = false;
  std::unordered_map<std::vector<std::int64_t>, std::int64_t, boost::hash<std::vector<std::int64_t>>>
      hosts_used_at_;

  std::optional<Placement> best_;
  std::int64_t best_hosts_ = too_many;
};

}  // namespace

Fit pack_mixed_specs(std::span<const ChunkSpec> chunk_specs, std::span<const Candidate> candidates) {
  return BinPackingSearch(chunk_specs, candidates).run();
}

}  // namespace berth
