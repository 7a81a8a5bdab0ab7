#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "managers/context_report.hpp"
#include "managers/torque/client.hpp"
#include "maui_policy/schedule/node_load.hpp"
#include "queue/job.hpp"
#include "queue/server_rules.hpp"

// A Torque server's state, in berth's terms.
namespace berth::torque {

// What signal= asks for, if the job also has a walltime.
struct DueSignal {
  int number = 0;
  Seconds after_start{};
};

// A job as the server reports it.
struct TorqueJob {
  Job job;
  // If berth cannot honour the job's request, this says why. `job.resources` is then only a stand-in.
  std::string why_impossible;
  // How often the server has started it.
  std::int64_t starts = 0;
  Time modified;
  // A prologue ended the job's last start, and asked for the job to be requeued.
  bool was_requeued_by_prologue = false;
  std::optional<DueSignal> signal;
};

// A node as the server reports it.
struct TorqueNode {
  Node node;
  SlotList jobs;
  std::optional<ContextReport> report;
  bool offline = false;
  std::string note;
  std::string mom_port;
  // The server has it as up, but the scheduler has found that its pbs_mom does not answer.
  bool is_hung = false;
  NodeMeasurement measurement;
};

// The server's state at one moment.
struct Snapshot {
  bool scheduling = true;
  // An ordinary user may be shown only their own jobs.
  bool shows_all_jobs = true;
  ServerRules rules;
  std::vector<TorqueNode> nodes;
  std::vector<TorqueJob> jobs;
  // The values of the server's managers and of its contact_attribute.
  std::string managers;
  std::string scheduler_contact;
  // The administrative reservations, which the scheduler adds.
  std::vector<ReservationRules> reservations;
};

// Returns nothing for a job whose id berth cannot read.
std::optional<TorqueJob> read_job(const Status& status);
TorqueNode read_node(const Status& status);
// Writes a job's hosts in the form that the server takes: "n1:ppn=8+n2:ppn=8".
std::string location_of(const std::vector<ExecHost>& hosts);
// If `read_jobs` is set, it takes the place of asking the server for all its jobs.
Snapshot take_snapshot(const Client& server, const std::function<std::vector<TorqueJob>()>& read_jobs = {});

// The site that results from applying maui.cfg to the server's nodes and queues.
Site site_of(const Snapshot& snapshot, const SiteSources& sources);

}  // namespace berth::torque
