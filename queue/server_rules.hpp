#pragma once

#include "managers/torque/client.hpp"
#include "maui_policy/config/site.hpp"

// The attributes of Torque's server and queues that the server itself does not enforce, but leaves to the
// scheduler. attribute_checks.cpp tells `berth doctor` which ones these are.
namespace berth::torque {

// What a queue and the server can both set.
struct SharedRules {
  // max_running, max_user_run and max_group_run.
  std::optional<std::int64_t> most_running;
  std::optional<std::int64_t> most_running_for_a_user;
  std::optional<std::int64_t> most_running_for_a_group;
  // resources_default.neednodes, which ties jobs to the properties or hosts that it names.
  std::string needed_nodes;

  bool operator==(const SharedRules&) const = default;
};

struct QueueRules {
  bool started = true;
  SharedRules shared;
  // The value of acl_hosts, which is empty if the queue may use all nodes.
  std::string hosts;
  std::int64_t priority = 0;
  // resources_max.nodect and resources_max.ncpus. The server checks each only against a job that names it.
  std::optional<std::int64_t> most_nodes_for_a_job;
  std::optional<std::int64_t> most_slots_for_a_job;

  bool operator==(const QueueRules&) const = default;
};

struct ServerRules {
  SharedRules shared;
  // job_exclusive_on_use
  bool one_job_to_a_node = false;
  std::map<std::string, QueueRules> queues;

  bool operator==(const ServerRules&) const = default;
};

bool is_routing_queue(const Status& queue);
QueueRules read_queue(const Status& status);
ServerRules read_server(const Status& server, const std::vector<Status>& queues);

// Adds the rules to a site that has been read from maui.cfg. Where both give a value, maui.cfg wins.
void apply_rules(const ServerRules& server, Site& site);

}  // namespace berth::torque
