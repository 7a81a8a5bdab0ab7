#include "launch/protocol/binding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/whole_number.hpp"
#include "nodeagent/cpu_list.hpp"

namespace berth::launch {
namespace {

constexpr std::array<std::string_view, 5> level_names = {"hwthread", "core", "l3cache", "numa", "socket"};

std::string_view level_name(CpuLevel level) { return level_names[static_cast<std::size_t>(level)]; }

// Open MPI 5 calls a socket a package.
std::optional<CpuLevel> level_named(std::string_view name) {
  return name == "package" ? CpuLevel::socket : find_enum<CpuLevel>(level_names, name);
}

std::size_t mapping_count(std::string_view text, std::string_view what) {
  if (const auto count = whole_number_in<std::size_t>(text, 1, most_cpus)) return *count;
  throw Error(fmt::format("{} in -map-by is {}.", what, quote(text)),
              fmt::format("Write a number from 1 to {}.", most_cpus));
}

void read_modifier(std::string_view modifier, Mapping& mapping) {
  if (modifier.starts_with("pe=")) {
    mapping.cores_per_rank = mapping_count(modifier.substr(3), "PE");
  } else if (modifier == "oversubscribe" || modifier == "nooversubscribe") {
    mapping.allows_oversubscription = modifier == "oversubscribe";
  } else if (modifier == "hwtcpus") {
    mapping.counts_hwthreads = true;
  } else {
    throw Error(fmt::format("the modifier {} of -map-by is not supported.", quote(modifier)),
                "There are PE=N, HWTCPUS, OVERSUBSCRIBE and NOOVERSUBSCRIBE.");
  }
}

}  // namespace

std::optional<CpuLevel> Binding::effective_level() const {
  if (is_off || level) return level;
  if (mapping.cores_per_rank) return mapping.counts_hwthreads ? CpuLevel::hwthread : CpuLevel::core;
  return mapping.level;
}

void read_bind_to(std::string_view text, Binding& binding) {
  std::string name = lower_case(text);
  // berth always lets ranks share an object if there are too few.
  if (name.ends_with(":overload-allowed") || name.ends_with(":if-supported")) name.erase(name.rfind(':'));
  binding.level = level_named(name);
  binding.is_off = name == "none";
  if (binding.level || binding.is_off) return;
  throw Error(fmt::format("-bind-to {} is not supported.", quote(text)),
              fmt::format("Write {} or none.", fmt::join(level_names, ", ")));
}

Mapping parse_mapping(std::string_view text, const Mapping& earlier) {
  const std::string lowered = lower_case(text);
  const std::vector<std::string_view> all_fields = split(lowered, ':');
  std::span fields = all_fields;
  Mapping mapping = earlier;
  // Modifiers may stand alone, as in ":OVERSUBSCRIBE".
  if (!text.starts_with(':')) {
    const bool is_ppr = fields.size() >= 3 && fields.front() == "ppr";
    mapping.ranks_per_object =
        is_ppr ? std::optional(mapping_count(fields[1], "the number after ppr")) : std::nullopt;
    if (is_ppr) fields = fields.subspan(2);
    const std::string_view object = fields.empty() ? "" : fields.front();
    mapping.level = level_named(object);
    mapping.by_node = object == "node" && !is_ppr;
    if (!mapping.level && object != "node" && (object != "slot" || is_ppr)) {
      throw Error(fmt::format("-map-by {} is not supported.", quote(text)),
                  fmt::format("Write slot, node, {}, or ppr:N:OBJECT.", fmt::join(level_names, ", ")));
    }
  }
  for (const std::string_view field : fields.subspan(1)) {
    // Open MPI 4 has commas between the modifiers.
    for (const std::string_view modifier : split(field, ',')) read_modifier(modifier, mapping);
  }
  return mapping;
}

std::set<int> parse_binding_cpus(const std::string& text) {
  if (auto cpus = parse_cpu_list(text); !cpus.empty()) return cpus;
  throw Error(fmt::format("-cpu-list is {}.", quote(text)), "Write it like 0-3,8.");
}

std::string_view bind_to_text(const Binding& binding) {
  if (binding.level) return level_name(*binding.level);
  return binding.is_off ? "none" : "";
}

std::string mapping_text(const Mapping& mapping) {
  std::string text = mapping.ranks_per_object ? fmt::format("ppr:{}:", *mapping.ranks_per_object) : "";
  text += mapping.level                                 ? level_name(*mapping.level)
          : mapping.by_node || mapping.ranks_per_object ? "node"
                                                        : "slot";
  if (mapping.cores_per_rank) text += fmt::format(":PE={}", *mapping.cores_per_rank);
  if (mapping.counts_hwthreads) text += ":HWTCPUS";
  if (!mapping.allows_oversubscription) text += ":NOOVERSUBSCRIBE";
  return text;
}

}  // namespace berth::launch
