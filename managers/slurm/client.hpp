#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "managers/site_file.hpp"
#include "resources/amounts.hpp"

// managers/slurm/ talks to Slurm by running its commands, since Slurm's library changes with every release.
// hooks.hpp is what slurmd calls on a node, and conf.hpp reads slurm.conf.
//
// One query takes this path:
//  1. Client::table() adds a --Format with a random delimiter to an squeue or sinfo command.
//  2. Client::run() finds the command through the site file, and runs it in a minimal environment.
//  3. The output is split into Rows, and the functions below expand Slurm's notations in their values.
//
// These always hold:
//  - Text that a user controls, such as a job's name, cannot add a field or a row to a table.
//  - A command that fails throws an Error with Slurm's own message.
namespace berth::slurm {

// One row of a table, by the names of its fields. Slurm's "(null)" and "N/A" become empty strings.
using Row = std::map<std::string, std::string, std::less<>>;

// A job's CPUs on one node, and its generic resources there as in "gpu:1(IDX:0),contexts:2".
struct NodeCpus {
  std::string node;
  std::set<int> cpus;
  std::string gres;
};

class Client {
 public:
  explicit Client(SiteFile site) : site_(std::move(site)) {}

  // Runs the command and returns its output, or throws with its error message. The command gets only
  // the variables that it needs to reach the controller, so that no SBATCH_ or SQUEUE_ variable can
  // change its meaning.
  std::string run(std::vector<std::string> command, std::string_view input = {}) const;
  // For squeue and sinfo, with the fields of their --Format.
  std::vector<Row> table(std::vector<std::string> command, std::span<const char* const> fields) const;

 private:
  SiteFile site_;
};

// "n[1-2,05],big" is n1, n2, n05 and big.
std::vector<std::string> expand_hosts(std::string_view list);
// "4(x2),3" is 4, 4 and 3.
std::vector<Slots> expand_counts(std::string_view list);

// Reads the output of `scontrol --details show job` for one job. The job's name may hold forged lines, but
// cannot hide the true ones. So a node that appears twice is left out.
std::vector<NodeCpus> parse_node_cpus(std::string_view record);

// The count of one resource in a list such as "gpu:2,contexts:4(S:0)". A job's list has "gres:" before each
// name, or "gres/" from Slurm 23.11.
std::int64_t count_in_gres(std::string_view list, std::string_view name);
inline Contexts contexts_in_gres(std::string_view list) { return {count_in_gres(list, "contexts")}; }

// srun and its options, for one task on each of so many nodes, beside whatever else the job runs there.
// `nodes` is a list, or a file's path.
std::vector<std::string> step_command(const SiteFile& site, const std::string& nodes, std::size_t count);

struct NodeTasks {
  std::string node;
  Slots tasks;
};
// The nodes of the Slurm job or step that this process is in. There are none outside a job.
std::vector<NodeTasks> own_allocation();

}  // namespace berth::slurm
