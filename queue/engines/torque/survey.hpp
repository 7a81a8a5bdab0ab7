#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nodeagent/cluster/context_report.hpp"
#include "nodeagent/cluster/torque_client.hpp"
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
};

struct SeenNode {
  Node node;
  SlotList jobs;
  std::optional<ContextReport> report;
  bool offline = false;
  std::string note;
};

// What Maui takes from a queue.
struct SeenQueue {
  bool started = true;
  std::optional<std::int64_t> most_running;
  std::optional<std::int64_t> most_running_for_a_user;
  // Empty for all nodes.
  std::string hosts;

  bool operator==(const SeenQueue&) const = default;
};

struct Survey {
  bool scheduling = true;
  // An ordinary user may be shown only their own.
  bool shows_all_jobs = true;
  std::map<std::string, SeenQueue> queues;
  std::vector<SeenNode> nodes;
  std::vector<SeenJob> jobs;
};

// Nothing for one whose id berth cannot read.
std::optional<SeenJob> read_job(const Status& status);
SeenNode read_node(const Status& status);
SeenQueue read_queue(const Status& status);
Survey take_survey(const Client& server);

// maui.cfg over the server's nodes and queues.
Site site_of(const Survey& survey, const SiteSources& sources);

}  // namespace berth::torque
