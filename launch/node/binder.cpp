#include "launch/node/binder.hpp"

#include <fmt/format.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "nodeagent/affinity.hpp"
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

Binder::Binder(const Binding& binding, const std::optional<Grant>& grant, std::size_t ranks,
               MachineShare share)
    : narrowed_(grant && bind_to(grant->cpus)), share_(narrowed_ ? MachineShare{0, ranks} : share) {
  if (!binding.cpus.empty()) {
    if (!bind_to(binding.cpus)) {
      throw Error(fmt::format("-cpu-list names a CPU that this job does not have. It has {}.",
                              fmt::join(current_cpus(), ",")));
    }
    narrowed_ = true;
  }
  all_ = current_cpus();
  if (binding.level) places_ = group_cpus(all_, *binding.level);
}

// If there are fewer places than ranks, neighbours share one.
void Binder::move_to(std::size_t local_rank) const {
  if (places_.empty()) return;
  const std::size_t position = share_.first + local_rank;
  set_cpus(places_[share_.total <= places_.size() ? position : position * places_.size() / share_.total]);
}

void Binder::move_back() const {
  if (!places_.empty()) set_cpus(all_);
}

}  // namespace berth::launch
