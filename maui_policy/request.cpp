#include "maui_policy/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "maui_policy/cluster.hpp"
#include "maui_policy/select.hpp"

namespace berth {
namespace {

constexpr std::string_view grammar =
    "Write it like nodes=2:ppn=8, nodes=2:ppn=8:bigmem or nodes=n1:ppn=4+n2:ppn=2.";
constexpr std::int64_t largest_count = 1'000'000'000;
// This bound ensures that no sum over the parts of a request overflows.
constexpr std::int64_t most_slots_per_part = 1'000'000'000'000;

// After gpus=N, Torque reads these words as the GPUs' mode, and not as properties.
constexpr auto gpu_flags = std::to_array<std::string_view>(
    {"exclusive_thread", "exclusive", "exclusive_process", "shared", "default", "reseterr"});

void set_part_count(RequestPart& part, const std::string& name, std::string_view value,
                    std::string_view text) {
  const std::string gpus(resource::gpus);
  if (name == "ppn" ? part.ppn.has_value() : part.resources.contains(gpus))
    throw Error(fmt::format("{} gives {} twice.", quote(text), name), grammar);
  if (name == "ppn") {
    part.ppn = Slots{parse_count(value, name)};
  } else if (value != "0") {
    part.resources[gpus] = std::to_string(parse_count(value, name));
  }
}

RequestPart parse_part(std::string_view text) {
  RequestPart part;
  const auto fields = split(text, ':');
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const auto [name, value] = split_assignment(fields[index]);
    const bool has_letter = std::ranges::any_of(name, [](unsigned char c) { return std::isalpha(c) != 0; });
    if (value) {
      if (!same_ignoring_case(name, "ppn") && !same_ignoring_case(name, "gpus")) {
        throw Error(fmt::format("{} in nodes= is not supported.", quote(fields[index])), grammar);
      }
      if (index == 0) throw Error(fmt::format("{} lacks a count or a host.", quote(text)), grammar);
      set_part_count(part, lower_case(name), *value, text);
    } else if (name.empty()) {
      throw Error("nodes= has an empty piece.", grammar);
    } else if (index == 0 && !has_letter) {
      part.count = parse_count(name, "the number of nodes");
    } else if (!is_name(name) || parse_integer(name) || same_ignoring_case(name, "ppn")) {
      throw Error(fmt::format("{} in nodes= is neither a host nor a property.", quote(name)), grammar);
    } else if (index == 0) {
      part.host = name;
    } else if (!part.resources.empty() && std::ranges::count(gpu_flags, lower_case(name)) > 0) {
      part.gpu_flags.push_back(lower_case(name));
    } else {
      part.properties.emplace_back(name);
    }
  }
  check_size(part, text);
  return part;
}

}  // namespace

void check_size(const RequestPart& part, std::string_view text) {
  if (part.count * part.slots_each().count > most_slots_per_part)
    throw Error(fmt::format("{} asks for more slots than any cluster has.", quote(text)));
}

Consumables Request::generic_resources() const {
  Consumables all = gres;
  all.add(software);
  return all;
}

Slots Request::slots() const {
  if (procs) return *procs;
  Slots total;
  for (const RequestPart& part : parts) total += part.slots_each() * part.count;
  return total;
}

std::int64_t Request::gpus() const {
  Consumables total;
  for (const RequestPart& part : parts) {
    if (const auto each = part.resources.find(std::string(resource::gpus)); each != part.resources.end())
      total.add(resource::gpus, parse_integer(each->second).value_or(0), part.count);
  }
  return total[resource::gpus];
}

std::optional<Bytes> Request::total_memory() const {
  Consumables total;
  if (!is_select) total.add(resource::memory, pmem.value_or(Bytes{}).count, slots().count);
  for (const RequestPart& part : is_select ? parts : std::vector<RequestPart>{}) {
    Consumables chunk;
    chunk.add(resource::memory, pmem.value_or(Bytes{}).count, part.slots_each().count);
    if (const auto given = part.resources.find(std::string(resource::memory)); given != part.resources.end())
      chunk.raise_to({{resource::memory, parse_size(given->second, "mem").count}});
    if (chunk.empty()) return std::nullopt;
    total.add(chunk, part.count);
  }
  const Bytes all = std::max(Bytes{total[resource::memory]}, mem.value_or(Bytes{}));
  return all > Bytes{} ? std::optional(all) : std::nullopt;
}

Bytes Request::memory_per_slot(Slots total) const {
  return std::max(pmem.value_or(Bytes{}), Bytes{mem.value_or(Bytes{}).count / total.count});
}

std::vector<RequestPart> parse_parts(std::string_view text) {
  std::vector<RequestPart> parts;
  for (const std::string_view piece : split(text, '+')) parts.push_back(parse_part(piece));
  return parts;
}

std::string to_string(const std::vector<RequestPart>& parts) {
  std::string text;
  for (const RequestPart& part : parts) {
    if (!text.empty()) text += '+';
    text += part.host.empty() ? std::to_string(part.count) : part.host;
    if (part.ppn) text += fmt::format(":ppn={}", *part.ppn);
    for (const std::string& property : part.properties) text += ":" + property;
    if (const auto gpus = part.resources.find(std::string(resource::gpus)); gpus != part.resources.end())
      text += ":gpus=" + gpus->second;
    for (const std::string& flag : part.gpu_flags) text += ":" + flag;
  }
  return text;
}

std::int64_t parse_count(std::string_view text, std::string_view what) {
  const auto count = parse_integer(text);
  if (!count || *count < 1 || *count > largest_count) {
    throw Error(fmt::format("{} is {}.", what, quote(text)),
                fmt::format("Give a whole number from 1 to {}.", largest_count));
  }
  return *count;
}

std::string short_form(const Request& request) {
  constexpr std::size_t longest = 120;
  if (request.procs) return fmt::format("procs={}", *request.procs);
  const std::string parts = request.is_select ? select_text(request.parts) : to_string(request.parts);
  return fmt::format("{}={}{}", request.is_select ? "select" : "nodes", parts.substr(0, longest),
                     parts.size() > longest ? "..." : "");
}

MatchPolicy match_policy_for(const Request& request, const PlacementPolicy& policy) {
  if (request.is_select)
    return {.exact_node = request.place && request.place->arrangement == Place::Arrangement::scatter};
  return request.procs ? MatchPolicy{} : request.match.value_or(policy.match);
}

}  // namespace berth
