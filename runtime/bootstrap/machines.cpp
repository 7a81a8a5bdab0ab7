#include "runtime/bootstrap/machines.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <map>
#include <sstream>

#include "runtime/support/host_name.hpp"

namespace berth::runtime {
namespace {

// This is for a launcher that gives no PMI_process_mapping. Each process reads every other's node name.
std::vector<int> exchange_node_names(const PmiClient& pmi) {
  // The launcher's name is the safer one, since Open MPI may pass the first node's BERTH_NODE on to all
  // nodes.
  const std::string given = pmi.setting(node_name_setting);
  pmi.put("berth-node", given.empty() ? node_name() : given);
  pmi.barrier();
  std::map<std::string, int> numbers;
  std::vector<int> machine_of;
  machine_of.reserve(static_cast<std::size_t>(pmi.size()));
  for (ProcessId process = 0; process < pmi.size(); ++process)
    machine_of.push_back(numbers.emplace(pmi.get("berth-node", process), process).first->second);
  return machine_of;
}

// Returns a machine's number for each process. PMI_process_mapping is "(vector,(FIRST,MACHINES,EACH),...)",
// which repeats until all are placed. The result is empty if the text is not of that form.
std::vector<int> read_process_mapping(const std::string& text, int processes) {
  constexpr std::string_view start = "(vector,";
  if (!text.starts_with(start)) return {};
  std::string numbers = text.substr(start.size());
  std::ranges::replace_if(
      numbers, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
  std::istringstream blocks(numbers);
  const auto size = static_cast<std::size_t>(processes);
  std::vector<int> machine_of;
  for (int first = 0, count = 0, each = 0; blocks >> first >> count >> each && each > 0;) {
    if (count > 0 && first > std::numeric_limits<int>::max() - count) return {};
    for (int step = 0; step < count && machine_of.size() < size; ++step)
      machine_of.resize(std::min(size, machine_of.size() + static_cast<std::size_t>(each)), first + step);
  }
  if (!blocks.eof() || machine_of.empty()) return {};
  for (std::size_t repeated = 0; machine_of.size() < size; ++repeated)
    machine_of.push_back(machine_of[repeated]);
  return machine_of;
}

}  // namespace

Machines find_machines(const PmiClient& pmi) {
  if (pmi.size() == 1) return {{0}, {0}};
  std::vector<int> machine_of = read_process_mapping(pmi.setting("PMI_process_mapping"), pmi.size());
  // berth's launcher gives a mapping that is too long for other MPIs under this key.
  if (machine_of.empty()) machine_of = read_process_mapping(pmi.setting("berth-long-mapping"), pmi.size());
  if (machine_of.empty()) machine_of = exchange_node_names(pmi);
  Machines machines;
  std::map<int, ProcessId> leaders;
  for (ProcessId process = 0; process < pmi.size(); ++process) {
    const int machine = machine_of[static_cast<std::size_t>(process)];
    machines.leader_of.push_back(leaders.emplace(machine, process).first->second);
    if (machine == machine_of[static_cast<std::size_t>(pmi.rank())]) machines.here.push_back(process);
  }
  return machines;
}

std::string node_name() {
  if (const char* const node = std::getenv("BERTH_NODE"); node != nullptr && *node != '\0') return node;
  return host_name();
}

}  // namespace berth::runtime
