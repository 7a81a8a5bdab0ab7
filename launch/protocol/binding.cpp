#include "launch/protocol/binding.hpp"

#include <fmt/format.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "nodeagent/cpu_list.hpp"

namespace berth::launch {
namespace {
constexpr std::array<std::string_view, 4> level_names = {"hwthread", "core", "numa", "socket"};
}  // namespace

std::optional<CpuLevel> parse_binding_level(std::string_view text) {
  const auto level = find_enum<CpuLevel>(level_names, text);
  if (level || same_ignoring_case(text, "none")) return level;
  throw Error(fmt::format("-bind-to {} is not supported.", quote(text)),
              fmt::format("Write {} or none.", fmt::join(level_names, ", ")));
}

std::string_view binding_name(CpuLevel level) { return level_names[static_cast<std::size_t>(level)]; }

std::set<int> parse_binding_cpus(const std::string& text) {
  if (auto cpus = parse_cpu_list(text); !cpus.empty()) return cpus;
  throw Error(fmt::format("-cpu-list is {}.", quote(text)), "Write it like 0-3,8.");
}

}  // namespace berth::launch
