#include "runtime/mpi/core/info.hpp"

#include <algorithm>

#include "runtime/mpi/core/world.hpp"

namespace berth::runtime::mpi {

namespace {

auto has_key(std::string_view key) {
  return [key](const auto& entry) { return entry.first == key; };
}

}  // namespace

std::optional<std::string_view> Info::get(std::string_view key) const {
  const auto entry = std::ranges::find_if(entries, has_key(key));
  return entry == entries.end() ? std::nullopt : std::optional<std::string_view>(entry->second);
}

void Info::set(std::string_view key, std::string_view value) {
  const auto entry = std::ranges::find_if(entries, has_key(key));
  (entry == entries.end() ? entries.emplace_back(key, "") : *entry).second = value;
}

bool Info::erase(std::string_view key) { return std::erase_if(entries, has_key(key)) > 0; }

MPI_Info handle_for(Info info) { return world().handles.infos.add(std::move(info)).handle; }

}  // namespace berth::runtime::mpi
