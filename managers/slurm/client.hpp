#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "managers/site_file.hpp"
#include "resources/amounts.hpp"

// Slurm through its commands, since its library changes with every release.
namespace berth::slurm {

// By the field's name. Slurm's words for "nothing" come as empty text.
using Row = std::map<std::string, std::string, std::less<>>;

// A job's CPUs on one node.
struct NodeCpus {
  std::string node;
  std::set<int> cpus;
};

class Client {
 public:
  explicit Client(SiteFile site) : site_(std::move(site)) {}

  // Gives its output, or throws with its errors. Of this environment it gets only what finds the controller,
  // so that no SBATCH_ or SQUEUE_ variable can change its meaning.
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

// From what `scontrol --details show job` says of one job. Its name may hold lines that pass for these, but
// cannot hide the true ones. So a node that comes twice is left out.
std::vector<NodeCpus> parse_node_cpus(std::string_view record);

// The count of contexts in a list such as "gpu:2,contexts:4(S:0)". A job's list has "gres:" before each
// name, or "gres/" from Slurm 23.11.
Contexts contexts_in_gres(std::string_view list);

// srun and its options, for one task on each of so many nodes, beside whatever else the job runs there.
// `nodes` is a list, or a file's path.
std::vector<std::string> step_command(const SiteFile& site, const std::string& nodes, std::size_t count);

struct NodeTasks {
  std::string node;
  Slots tasks;
};
// Of the job that this process is in. Empty outside one.
std::vector<NodeTasks> own_allocation();

}  // namespace berth::slurm
