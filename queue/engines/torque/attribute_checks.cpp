#include "queue/engines/torque/attribute_checks.hpp"

#include <span>

#include "base/text.hpp"
#include "queue/engines/torque/snapshot.hpp"

namespace berth::torque {
namespace {

// A name that ends in a dot stands for each resource in that list. The first entry that matches counts.
struct AttributeMeaning {
  std::string_view name;
  // What berth does with the attribute. If both texts are empty, `berth doctor` does not mention it.
  std::string_view effect;
  std::string_view remedy;
};

constexpr auto shared_meanings = std::to_array<AttributeMeaning>({
    {"max_running", "it limits the running jobs"},
    {"max_user_run", "it limits each user's running jobs"},
    {"max_group_run", "it limits each group's running jobs"},
    {"resources_default.neednodes", "jobs go only to the hosts and properties that it names"},
    // The server checks these two when a job is submitted.
    {"resources_available.nodect"},
    {"resources_available.procct"},
    // `berth sched` itself sets this one.
    {"resources_available.other"},
    {"resources_available.", {}, "Set MAXPROC or MAXMEM in maui.cfg, and unset it."},
});

constexpr auto server_meanings = std::to_array<AttributeMeaning>({
    {"job_exclusive_on_use", "each job has its nodes to itself"},
    {"node_pack", {}, "Set NODEALLOCATIONPOLICY in maui.cfg, and unset it."},
    {"default_node", {}, "Set resources_default.nodes, and unset it."},
    {"resources_cost.", {}, "Set RESWEIGHT and its parts in maui.cfg, and unset it."},
    {"system_cost", {}, "Set RESWEIGHT and its parts in maui.cfg, and unset it."},
    {"tokens", {}, "Limit those jobs with a queue's max_running, and unset it."},
    {"cray_enabled", {}, "berth cannot schedule a Cray's nodes."},
});

constexpr auto queue_meanings = std::to_array<AttributeMeaning>({
    {"features_required", "the queue's jobs go only to nodes with these properties"},
    {"resources_max.nodect", "a job that needs more nodes does not start"},
    {"resources_max.ncpus", "a job that needs more slots does not start"},
    {"hostlist", {}, "Name the queue's nodes in acl_hosts, with acl_host_enable off, and unset it."},
    {"required_login_property", {}, "Use features_required, and unset it."},
});

class AttributeReport {
 public:
  AttributeReport(std::string topic, const Status& status) : topic_(std::move(topic)), status_(status) {}

  void add(const std::string& name, std::string_view effect, std::string_view remedy = {}) {
    const std::string setting = fmt::format("{} = {}", name, quote(status_[name]));
    checks.push_back(
        {topic_, effect.empty() ? setting + " is not supported." : fmt::format("{}: {}.", setting, effect),
         std::string(remedy)});
  }

  void add_all(std::span<const AttributeMeaning> meanings) {
    for (const auto& attribute : status_.attributes) {
      const auto meaning = std::ranges::find_if(meanings, [&](const AttributeMeaning& each) {
        return each.name.ends_with('.') ? attribute.first.starts_with(each.name)
                                        : attribute.first == each.name;
      });
      const bool is_off = attribute.second == "0" || same_ignoring_case(attribute.second, "false");
      if (meaning != meanings.end() && !is_off && !(meaning->effect.empty() && meaning->remedy.empty()))
        add(attribute.first, meaning->effect, meaning->remedy);
    }
  }

  // The server copies each default into the jobs, so one that berth cannot honour would stop them all.
  void add_defaults() {
    constexpr std::string_view prefix = "resources_default.";
    for (const auto& [name, value] : status_.attributes) {
      if (!name.starts_with(prefix)) continue;
      const Status job{"0", {{"Resource_List." + name.substr(prefix.size()), value}}};
      if (!read_job(job).value().why_impossible.empty())
        add(name, "berth cannot honour it, so jobs that get this default wait", "Unset it.");
    }
  }

  std::vector<Check> checks;

 private:
  std::string topic_;
  const Status& status_;
};

}  // namespace

std::vector<Check> check_server_attributes(const Status& server) {
  AttributeReport report("server", server);
  report.add_all(shared_meanings);
  report.add_all(server_meanings);
  report.add_defaults();
  return report.checks;
}

std::vector<Check> check_queue_attributes(const Status& queue, const SchedulerPolicy& policy) {
  // The server alone deals with a routing queue.
  if (is_routing_queue(queue)) return {};
  AttributeReport report("queue " + queue.name, queue);
  report.add_all(shared_meanings);
  report.add_all(queue_meanings);
  report.add_defaults();

  const QueueRules rules = read_queue(queue);
  const CredentialRules none;
  const CredentialRules* const found = policy.rules[Credential::queue].find(queue.name);
  const CredentialRules& maui = found != nullptr ? *found : none;
  if (!rules.hosts.empty()) {
    report.add("acl_hosts", maui.hosts.empty() ? "the queue's jobs go only to these nodes"
                                               : "HOSTLIST in maui.cfg takes its place");
  }
  if (rules.priority != 0) {
    const bool counts =
        policy.weights.credential.times != 0 && policy.weights.credentials[Credential::queue].times != 0;
    report.add("Priority", !counts              ? "it has no effect, because CLASSWEIGHT or CREDWEIGHT is 0"
                           : maui.priority != 0 ? "PRIORITY in maui.cfg takes its place"
                                                : "it adds to the priority of the queue's jobs");
  }
  return report.checks;
}

std::vector<Check> check_node_attributes(const std::vector<Status>& nodes) {
  std::map<std::string, std::vector<std::string>> nodes_with;
  for (const Status& node : nodes) {
    if (node["ntype"] == "time-shared") nodes_with["ntype = time-shared"].push_back(node.name);
    // Moab's way to lend a node to some users, or for some time.
    for (const char* const name : {"acl", "ttl"}) {
      if (!node[name].empty() && node[name] != "0") nodes_with[name].push_back(node.name);
    }
  }
  std::vector<Check> checks;
  checks.reserve(nodes_with.size());
  for (const auto& [setting, names] : nodes_with) {
    checks.push_back({"nodes", fmt::format("{} is not supported, and is set on {}.", setting, listed(names)),
                      "Unset it. SRCFG in maui.cfg can keep nodes for some users or times."});
  }
  return checks;
}

std::vector<Check> check_job_attributes(const std::vector<Status>& jobs) {
  std::map<std::string, std::vector<std::string>> jobs_with;
  for (const Status& status : jobs) {
    const auto reported = read_job(status);
    if (reported && !reported->why_impossible.empty() && !reported->job.started && !reported->job.ended)
      jobs_with[reported->why_impossible].push_back(status.name);
  }
  std::vector<Check> checks;
  checks.reserve(jobs_with.size());
  for (const auto& [why_impossible, ids] : jobs_with) {
    checks.push_back({"jobs", fmt::format("{} cannot start: {}", listed(ids), why_impossible),
                      "Change the request with qalter, or start the job with qrun."});
  }
  return checks;
}

}  // namespace berth::torque
