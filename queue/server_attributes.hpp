#pragma once

// What qmgr, qstart and their like have set on the embedded queue. The attributes have Torque's names and
// mean what they do there.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "managers/torque/client.hpp"
#include "maui_policy/config/site.hpp"

namespace berth {

struct ServerAttributes {
  torque::Attributes server;
  // A queue that qmgr has created has a queue_type. One that only maui.cfg makes has none.
  std::map<std::string, torque::Attributes> queues;

  // The queue for a job that names none.
  std::string default_queue() const;
  bool is_scheduling() const;
  // Whether the queue takes new jobs, and whether it starts any.
  bool is_enabled(const std::string& queue) const;
  bool is_started(const std::string& queue) const;
};

// One change to the server, or to one queue.
struct AttributeChange {
  enum class Operation { create, remove, set, unset };

  Operation operation = Operation::set;
  // This is empty for the server.
  std::string queue;
  // These are for `set`, and the name also for `unset`.
  std::string name;
  std::string value;
};

// Throws if the change is not supported or its value is malformed. `queues` names the queues that exist.
void apply(const AttributeChange& change, ServerAttributes& attributes,
           const std::vector<std::string>& queues);

// Adds the queues and their limits to a site. As on Torque, maui.cfg wins where both give a value.
void apply(const ServerAttributes& attributes, Site& site);

}  // namespace berth
