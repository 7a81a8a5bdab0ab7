#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

// The consumable resources that berth itself knows, by PBS Pro's names. A site may declare others.
namespace resource {
inline constexpr std::string_view memory = "mem";
inline constexpr std::string_view gpus = "ngpus";
// The lines of a chunk in PBS_NODEFILE. They are counted like a resource, but no node limits them.
inline constexpr std::string_view ranks = "mpiprocs";
}  // namespace resource

// Amounts of consumable resources, by name. A resource that is not listed has the amount zero, so a job that
// asks only for slots has an empty set, which costs nothing to copy.
class Consumables {
 public:
  using Entry = std::pair<std::string, std::int64_t>;
  // Sums stop here instead of overflowing. It is far more than any node has.
  static constexpr std::int64_t unlimited = std::int64_t{1} << 61;

  Consumables() = default;
  Consumables(std::initializer_list<std::pair<std::string_view, std::int64_t>> amounts);

  std::int64_t operator[](std::string_view name) const {
    for (const auto& [known, amount] : entries_) {
      if (known == name) return amount;
    }
    return 0;
  }
  void set(std::string_view name, std::int64_t amount);
  // Adds `times` the amount, or all of the amounts. It may be negative.
  void add(std::string_view name, std::int64_t amount, std::int64_t times = 1);
  void add(const Consumables& other, std::int64_t times = 1) {
    for (const auto& [name, amount] : other) add(name, amount, times);
  }
  // Raises each amount to the other's, where that is higher.
  void raise_to(const Consumables& other);
  // How many times all these amounts fit in the supply together. An empty set fits `unlimited` times.
  std::int64_t times_within(const Consumables& supply) const;

  bool empty() const { return entries_.empty(); }
  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }
  friend auto operator<=>(const Consumables&, const Consumables&) = default;

 private:
  // The entries are sorted by name, and none is zero.
  std::vector<Entry> entries_;
};

}  // namespace berth
