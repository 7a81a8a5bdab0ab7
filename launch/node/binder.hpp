#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "nodeagent/grant.hpp"
#include "nodeagent/topology.hpp"

namespace berth::launch {

// Where mpirun's ranks may run.
struct Binding {
  // Each rank gets one of these. Without it, all may use all the CPUs.
  std::optional<CpuLevel> level;
  // Empty for all that the job has.
  std::set<int> cpus;
};

// The values of -bind-to and -cpu-list.
std::optional<CpuLevel> parse_binding_level(std::string_view text);
std::string_view binding_name(CpuLevel level);
std::set<int> parse_binding_cpus(const std::string& text);

// A node's ranks among all that are on its machine, which may stand for several virtual nodes.
struct MachineShare {
  std::size_t first = 0;
  std::size_t total = 0;
};

// Keeps this process to the job's CPUs, and then moves it about, so that each rank inherits its place.
class Binder {
 public:
  Binder(const Binding& binding, const std::optional<Grant>& grant, std::size_t ranks, MachineShare share);

  // How many the ranks have together, unless it is the whole machine.
  std::optional<std::size_t> cpus() const { return narrowed_ ? std::optional(all_.size()) : std::nullopt; }
  void move_to(std::size_t local_rank) const;
  void move_back() const;

 private:
  bool narrowed_;
  MachineShare share_;
  std::set<int> all_;
  std::vector<std::set<int>> places_;
};

}  // namespace berth::launch
