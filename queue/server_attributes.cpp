#include "queue/server_attributes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "queue/pbs_error.hpp"
#include "queue/server_rules.hpp"

namespace berth {
namespace {

enum class ValueType { boolean, count, integer, duration, text };
enum class Scope { server, queue, both };

struct KnownAttribute {
  std::string_view name;
  ValueType type;
  Scope scope;
};

constexpr auto known_attributes = std::to_array<KnownAttribute>({
    {"scheduling", ValueType::boolean, Scope::server},
    {"default_queue", ValueType::text, Scope::server},
    {"max_running", ValueType::count, Scope::both},
    {"max_user_run", ValueType::count, Scope::both},
    {"max_group_run", ValueType::count, Scope::both},
    {"resources_max.walltime", ValueType::duration, Scope::both},
    {"resources_default.walltime", ValueType::duration, Scope::both},
    {"resources_default.nodes", ValueType::text, Scope::both},
    {"resources_default.neednodes", ValueType::text, Scope::both},
    {"queue_type", ValueType::text, Scope::queue},
    {"enabled", ValueType::boolean, Scope::queue},
    {"started", ValueType::boolean, Scope::queue},
    {"Priority", ValueType::integer, Scope::queue},
    {"resources_max.nodect", ValueType::count, Scope::queue},
    {"resources_max.ncpus", ValueType::count, Scope::queue},
    {"acl_hosts", ValueType::text, Scope::queue},
    // A queue for one user on one machine has no use for the rest. They are kept so that the output of a
    // Torque server's `print server` can be read.
    {"acl_hosts", ValueType::text, Scope::server},
    {"managers", ValueType::text, Scope::server},
    {"operators", ValueType::text, Scope::server},
    {"query_other_jobs", ValueType::boolean, Scope::server},
    {"log_events", ValueType::count, Scope::server},
    {"scheduler_iteration", ValueType::count, Scope::server},
    {"node_check_rate", ValueType::count, Scope::server},
    {"tcp_timeout", ValueType::count, Scope::server},
    {"job_stat_rate", ValueType::count, Scope::server},
    {"poll_jobs", ValueType::boolean, Scope::server},
    {"mom_job_sync", ValueType::boolean, Scope::server},
});

const KnownAttribute& attribute_named(const AttributeChange& change) {
  const Scope other = change.queue.empty() ? Scope::queue : Scope::server;
  const auto* const known = std::ranges::find_if(known_attributes, [&](const KnownAttribute& each) {
    return each.scope != other && same_ignoring_case(each.name, change.name);
  });
  if (known == known_attributes.end()) {
    throw Error(fmt::format("the {} attribute {} is not supported.",
                            change.queue.empty() ? "server" : "queue", quote(change.name)),
                "`qmgr --help` lists those that are. maui.cfg has more limits.");
  }
  return *known;
}

// Returns the value as Torque would print it.
std::string checked_value(const KnownAttribute& attribute, const std::string& value) {
  const auto refuse = [&](std::string_view remedy) {
    return Error(fmt::format("{} is {}.", attribute.name, quote(value)), remedy);
  };
  if (attribute.type == ValueType::duration)
    return clock_text(std::max(parse_duration(value, attribute.name), Seconds(1)));
  if (attribute.type == ValueType::boolean) {
    const auto position =
        find_name(std::to_array<std::string_view>({"true", "false", "t", "f", "y", "n", "1", "0"}), value);
    if (!position) throw refuse("Give true or false.");
    return *position % 2 == 0 ? "True" : "False";
  }
  if (attribute.type != ValueType::text) {
    const auto number = parse_integer(value);
    if (!number || (attribute.type == ValueType::count && *number < 0)) throw refuse("Give a whole number.");
    return std::to_string(*number);
  }
  if (attribute.name == "queue_type") {
    if (value.empty() || !std::string_view("execution").starts_with(lower_case(value)))
      throw refuse("berth has only execution queues.");
    return "Execution";
  }
  if (attribute.name == "resources_default.nodes" && value != "1" && value != "1:ppn=1")
    throw refuse("A job that asks for no nodes gets one core, so only 1 is supported.");
  if (printable(value) != value || value.find('"') != std::string::npos)
    throw refuse("Leave out quotes and control characters.");
  return value;
}

void change_queues(const AttributeChange& change, ServerAttributes& attributes, bool exists) {
  if (change.operation == AttributeChange::Operation::remove) {
    if (change.queue == attributes.default_queue())
      throw Error(fmt::format("{} is the default queue.", change.queue), "Set another default_queue first.");
    if (!attributes.queues[change.queue].contains("queue_type"))
      throw Error(fmt::format("qmgr did not create the queue {}.", change.queue),
                  "Take it out of maui.cfg, or close it with qdisable.");
    attributes.queues.erase(change.queue);
    return;
  }
  if (!is_name(change.queue))
    throw Error(fmt::format("{} cannot be a queue's name.", quote(change.queue)),
                "Use letters, digits, - and _.");
  // The queue batch always exists, and a replay of `print server` begins by creating it. So that is no fault.
  attributes.queues[change.queue]["queue_type"] = "Execution";
  if (!exists) attributes.queues[change.queue].insert({{"enabled", "False"}, {"started", "False"}});
}

bool is_on(const torque::Attributes& attributes, const std::string& name) {
  return !attributes.contains(name) || attributes.at(name) == "True";
}

std::optional<Seconds> duration_in(const torque::Attributes& attributes, const std::string& name) {
  return attributes.contains(name) ? std::optional(parse_duration(attributes.at(name), name)) : std::nullopt;
}

void apply_walltimes(const torque::Attributes& attributes, CredentialRules& rules) {
  if (!rules.caps.walltime) rules.caps.walltime = duration_in(attributes, "resources_max.walltime");
  if (!rules.default_walltime) rules.default_walltime = duration_in(attributes, "resources_default.walltime");
}

}  // namespace

std::string ServerAttributes::default_queue() const {
  return server.contains("default_queue") ? server.at("default_queue") : berth::default_queue;
}

bool ServerAttributes::is_scheduling() const { return is_on(server, "scheduling"); }

bool ServerAttributes::is_enabled(const std::string& queue) const {
  return !queues.contains(queue) || is_on(queues.at(queue), "enabled");
}
bool ServerAttributes::is_started(const std::string& queue) const {
  return !queues.contains(queue) || is_on(queues.at(queue), "started");
}

void apply(const AttributeChange& change, ServerAttributes& attributes,
           const std::vector<std::string>& queues) {
  using Operation = AttributeChange::Operation;
  const auto exists = [&](const std::string& queue) {
    return std::ranges::count(queues, queue) > 0 ||
           (attributes.queues.contains(queue) && attributes.queues[queue].contains("queue_type"));
  };
  const auto require = [&](const std::string& queue) {
    if (!exists(queue)) throw PbsError(PbsCode::unknown_queue, "Unknown queue " + quote(queue));
  };
  if (change.operation == Operation::create) return change_queues(change, attributes, exists(change.queue));
  if (!change.queue.empty()) require(change.queue);
  if (change.operation == Operation::remove) return change_queues(change, attributes, true);

  const KnownAttribute& attribute = attribute_named(change);
  torque::Attributes& own = change.queue.empty() ? attributes.server : attributes.queues[change.queue];
  if (change.operation == Operation::unset) {
    if (attribute.name != "queue_type") own.erase(std::string(attribute.name));
    return;
  }
  if (attribute.name == "default_queue") require(change.value);
  own[std::string(attribute.name)] = checked_value(attribute, change.value);
}

void apply(const ServerAttributes& attributes, Site& site) {
  if (attributes.server.empty() && attributes.queues.empty()) return;
  RulesByName& classes = site.policy.rules[Credential::queue];
  const auto rules_of = [&](const std::string& queue) -> CredentialRules& {
    return classes.named.try_emplace(queue, classes.fallback.value_or(CredentialRules{})).first->second;
  };
  for (const auto& [name, own] : attributes.queues) {
    if (own.contains("queue_type")) rules_of(name);
  }
  std::vector<torque::Status> queues;
  for (const std::string& name : queue_names(site)) {
    const auto own = attributes.queues.find(name);
    queues.push_back({name, own == attributes.queues.end() ? torque::Attributes{} : own->second});
    // A queue's own walltimes take the place of the server's.
    apply_walltimes(queues.back().attributes, rules_of(name));
    apply_walltimes(attributes.server, rules_of(name));
    if (!attributes.is_started(name)) site.policy.stopped_queues.insert(name);
  }
  torque::apply_rules(torque::read_server({"", attributes.server}, queues), site);
  site.policy.is_scheduling = attributes.is_scheduling();
}

}  // namespace berth
