#include "cli/setup/torque_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <iterator>
#include <thread>

#include "base/environment.hpp"
#include "base/tcp.hpp"
#include "base/text.hpp"
#include "queue/engines/torque/attribute_checks.hpp"
#include "queue/engines/torque/snapshot.hpp"
#include "queue/sched/connection_probes.hpp"
#include "queue/sched/scheduler.hpp"
#include "queue/site_sources.hpp"

namespace berth::cli {
namespace {

using torque::Status;

struct ServerListings {
  Status server;
  std::vector<Status> queues;
  std::vector<Status> nodes;
  // Only on the server's machine.
  std::vector<Status> jobs;
};

// Torque's library would wait for five minutes, and cannot be interrupted. So a thread makes the calls, and
// is left behind if they hang.
template <class Ask>
auto ask_server(const SiteFile& site, Seconds timeout, const Ask& ask) {
  std::packaged_task call([site, ask] { return ask(torque::Client(site)); });
  auto answer = call.get_future();
  std::thread(std::move(call)).detach();
  if (answer.wait_for(timeout) == std::future_status::timeout) {
    throw Error(
        fmt::format("Torque's server has not answered in {} s, so no job can start.", timeout.count()),
        "Look for a hang in pbs_server, or in trqauthd on this machine.");
  }
  return answer.get();
}

ServerListings list_server(const SiteFile& site) {
  const Status own =
      ask_server(site, torque::answer_timeout, [](const auto& server) { return server.server(); });
  // A healthy server can need many seconds to list a long queue.
  return ask_server(site, std::chrono::minutes(1), [own](const torque::Client& server) {
    return ServerListings{own, server.queues(), server.nodes(),
                          is_this_machine(own.name) ? server.jobs() : std::vector<Status>{}};
  });
}

Check check_scheduler(const Status& server) {
  if (!server.is_true("scheduling"))
    return {"scheduler", "the server has scheduling turned off.",
            "Run qmgr -c 'set server scheduling = true'."};
  const std::string address = torque::scheduler_address();
  try {
    connect_to(address, torque::answer_timeout);
  } catch (const Error&) {
    return {"scheduler", "none listens on " + address + ".", "Run `systemctl start berth-sched`."};
  }
  if (torque::find_hung_hosts({{host_name(), torque::scheduler_port}}).empty())
    return {"scheduler", "a scheduler answers the server's calls."};
  return {"scheduler",
          fmt::format("a scheduler listens, but has not answered in {} s.", torque::answer_timeout.count()),
          "Its log says what it waits for. If it says nothing, restart the scheduler."};
}

// The server takes minutes to notice a hung mom.
void check_moms_answer(const ServerListings& listings, std::vector<Check>& checks) {
  std::map<std::string, std::string> ports;
  for (const Status& status : listings.nodes) {
    const torque::TorqueNode reported = torque::read_node(status);
    if (reported.node.up && (is_this_machine(listings.server.name) || is_this_machine(status.name)))
      ports[status.name] = reported.mom_port;
  }
  if (const auto hung = torque::find_hung_hosts(ports); !hung.empty()) {
    checks.push_back({"mom",
                      fmt::format("pbs_mom has not answered in {} s on {}, which the server still has as up.",
                                  torque::answer_timeout.count(), listed(hung)),
                      "Restart pbs_mom there, or take the node out with pbsnodes -o."});
  }
}

void check_starts(const std::vector<Status>& jobs, std::vector<Check>& checks) {
  for (const Status& job : jobs) {
    const auto started = parse_epoch(job["start_time"]);
    const auto hosts = torque::parse_exec_host(job["exec_host"]);
    // PRERUN, TRNOUT and TRNOUTCM: the job is on its way to its first mom.
    const auto substate = parse_integer(job["substate"]).value_or(0);
    const bool is_on_its_way = substate == 40 || substate == 2 || substate == 3;
    if (job["job_state"] == "C" || !is_on_its_way || hosts.empty() || !started ||
        seconds_now() - *started < torque::answer_timeout)
      continue;
    checks.push_back(
        {"jobs",
         fmt::format("the start of {} has waited for pbs_mom on {} since {}.", job.name, hosts.front().first,
                     date_text(*started)),
         "Look for a hang in that pbs_mom. The server puts the job back in the queue when it gives up."});
  }
}

void check_own_mom(const SiteFile& site, const std::vector<Status>& nodes, std::vector<Check>& checks) {
  for (const Status& status : nodes) {
    if (!is_this_machine(status.name)) continue;
    site.command("momctl");
    checks.push_back(
        torque::read_node(status).report
            ? Check{"mom", "it reports this node's contexts."}
            : Check{"mom", "it does not report this node's contexts.",
                    "Have pbs_mom read its config again, with SIGHUP, and wait for its next status."});
  }
}

void check_attributes(const SiteFile& site, const ServerListings& listings, std::vector<Check>& checks) {
  const auto add = [&](const std::vector<Check>& more) {
    checks.insert(checks.end(), more.begin(), more.end());
  };
  // A node need not have maui.cfg.
  const Site maui = read_site(std::filesystem::exists(site.config) ? sources_of(site) : SiteSources{});
  add(torque::check_server_attributes(listings.server));
  for (const Status& queue : listings.queues) add(torque::check_queue_attributes(queue, maui.policy));
  add(torque::check_node_attributes(listings.nodes));
  add(torque::check_job_attributes(listings.jobs));
}

}  // namespace

void check_torque(const SiteFile& site, std::vector<Check>& checks) {
  const ServerListings listings = list_server(site);
  checks.push_back({"server", fmt::format("Torque {} answers.", listings.server["pbs_version"])});
  if (is_this_machine(listings.server.name)) checks.push_back(check_scheduler(listings.server));
  check_moms_answer(listings, checks);
  check_starts(listings.jobs, checks);
  check_own_mom(site, listings.nodes, checks);
  check_attributes(site, listings, checks);
}

}  // namespace berth::cli
