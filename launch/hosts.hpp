#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resources/amounts.hpp"

namespace berth::launch {

struct Host {
  std::string name;
  Slots slots;

  bool operator==(const Host&) const = default;
};

// A host that is repeated gets the sum of its slots, in its first place.
std::vector<Host> merge_repeats(const std::vector<Host>& entries);

// Reads lines of NAME or NAME:SLOTS, as in PBS_NODEFILE, or of Open MPI's NAME slots=SLOTS.
std::vector<Host> parse_host_file(std::string_view text, const std::string& file);
// Reads the same entries, separated by commas.
std::vector<Host> parse_host_list(std::string_view list);

// A run is a number of consecutive ranks on one host, so a host may have several. These read and write a list
// of runs, separated by commas.
std::vector<Host> parse_host_runs(std::string_view list);
std::string host_list(const std::vector<Host>& runs);
// Lengthens the last run if that is on the same host.
void append_run(std::vector<Host>& runs, const Host& run);

// True in a job of the embedded queue, whose nodes are all this machine.
bool on_virtual_nodes();

void refuse_overfull_machine(Slots ranks);

// Fills each host's slots in turn, and goes round again if ranks are left. Or, `by_node`, gives one rank
// in turn to each host that has a slot left.
class RoundRobinHosts {
 public:
  explicit RoundRobinHosts(std::vector<Host> hosts, bool by_node = false);

  // The hosts of the next ranks, as runs. By default there is a rank for each slot.
  std::vector<Host> take(std::optional<Slots> ranks);

 private:
  std::vector<Host> hosts_;
  bool by_node_;
  // The hosts that have slots left in this round, with those slots. The next rank goes to the first.
  std::deque<Host> unfilled_;
};

}  // namespace berth::launch
