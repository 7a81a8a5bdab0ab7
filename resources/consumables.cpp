#include "resources/consumables.hpp"

#include <algorithm>

namespace berth {

Consumables::Consumables(std::initializer_list<std::pair<std::string_view, std::int64_t>> amounts) {
  for (const auto& [name, amount] : amounts) add(name, amount);
}

void Consumables::set(std::string_view name, std::int64_t amount) {
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& each) { return each.first >= name; });
  if (entry == entries_.end() || entry->first != name) {
    if (amount != 0) entries_.emplace(entry, name, amount);
  } else if (amount == 0) {
    entries_.erase(entry);
  } else {
    entry->second = amount;
  }
}

void Consumables::add(std::string_view name, std::int64_t amount, std::int64_t times) {
  const __int128_t sum = (*this)[name] + static_cast<__int128_t>(amount) * times;
  set(name, static_cast<std::int64_t>(std::clamp<__int128_t>(sum, -unlimited, unlimited)));
}

void Consumables::raise_to(const Consumables& other) {
  for (const auto& [name, amount] : other) set(name, std::max(amount, (*this)[name]));
}

std::int64_t Consumables::times_within(const Consumables& supply) const {
  std::int64_t times = unlimited;
  for (const auto& [name, amount] : entries_) times = std::min(times, supply[name] / amount);
  return std::max<std::int64_t>(times, 0);
}

}  // namespace berth
