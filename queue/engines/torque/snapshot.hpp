#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "managers/context_report.hpp"
#include "managers/torque/client.hpp"
#include "queue/engines/torque/server_rules.hpp"
#include "queue/job.hpp"

// A Torque server's state, in berth's terms.
namespace berth::torque {

struct SeenJob {
  Job job;
  // If not empty, what in its request berth cannot honour. Its resources are then only a stand-in.
  std::string obstacle;
  // How often the server has started it.
  std::int64_t starts = 0;
  Time modified;
  // A prologue ended its last start, and asked for it to be requeued.
  bool was_requeued_by_prologue = false;
};

struct SeenNode {
  Node node;
  SlotList jobs;
  std::optional<ContextReport> report;
  bool offline = false;
  std::string note;
  std::string mom_port;
  // The server has it as up, but the scheduler has found that its pbs_mom does not answer.
  bool is_hung = false;
};

struct Survey {
  bool scheduling = true;
  // An ordinary user may be shown only their own.
  bool shows_all_jobs = true;
  ServerRules rules;
  std::vector<SeenNode> nodes;
  std::vector<SeenJob> jobs;
};

// Nothing for one whose id berth cannot read.
std::optional<SeenJob> read_job(const Status& status);
SeenNode read_node(const Status& status);
// As the server takes a job's hosts: "n1:ppn=8+n2:ppn=8".
std::string location_of(const std::vector<HostShare>& hosts);
Survey take_survey(const Client& server);

// maui.cfg over the server's nodes and queues.
Site site_of(const Survey& survey, const SiteSources& sources);

}  // namespace berth::torque
