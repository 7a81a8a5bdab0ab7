#include "runtime/mpi/core/info.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <sstream>

#include "base/whole_number.hpp"
#include "runtime/bootstrap/machines.hpp"
#include "runtime/mpi/core/lasting_objects.hpp"

namespace berth::runtime::mpi {

namespace {

auto has_key(std::string_view key) {
  return [key](const auto& entry) { return entry.first == key; };
}

std::vector<std::string> comma_items(std::string_view list) {
  std::vector<std::string> items;
  std::istringstream stream{std::string(list)};
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

bool is_supported_memory_kind(const std::string& kind) {
  return kind == "system" || kind == "mpi" || kind == "mpi:alloc_mem" || kind == "mpi:win_allocate" ||
         kind == "mpi:win_allocate_shared";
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

Info environment_info() {
  return {{{"command", program_invocation_name},
           {"host", node_name()},
           {std::string(memory_kinds_key), supported_memory_kinds("")}}};
}

std::size_t minimum_alignment(const Info& hints) {
  const std::string_view text = hints.get("mpi_minimum_memory_alignment").value_or("1");
  const std::size_t alignment = whole_number_in<std::size_t>(text).value_or(0);
  if (!std::has_single_bit(alignment)) {
    throw Failure(MPI_ERR_INFO_VALUE,
                  "the hint mpi_minimum_memory_alignment is " + std::string(text) + ", not a power of two");
  }
  return std::max(alignment, alignof(std::max_align_t));
}

std::string supported_memory_kinds(std::string_view requested) {
  std::vector<std::string> kinds = comma_items(requested);
  for (const char* const own : {"mpi", "system"}) {
    if (std::ranges::count(kinds, own) == 0) kinds.emplace_back(own);
  }
  std::string list;
  for (const std::string& kind : kinds) {
    if (is_supported_memory_kind(kind)) list += (list.empty() ? "" : ",") + kind;
  }
  return list;
}

void keep_asserted_memory_kinds(const Info& given, Info& kept) {
  const auto asserted = given.get(asserted_memory_kinds_key);
  if (asserted && std::ranges::all_of(comma_items(*asserted), is_supported_memory_kind))
    kept.set(asserted_memory_kinds_key, *asserted);
}

MPI_Info handle_for(Info info) { return lasting().infos.add(std::move(info)).handle; }

}  // namespace berth::runtime::mpi
