// `berth hook openpbs EVENT`, which contrib/hooks/openpbs_hook.py calls. Each event reads a JSON object from
// standard input, and writes one.
#include "cli/openpbs_hook.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "managers/context_report.hpp"
#include "managers/job_grants.hpp"
#include "managers/openpbs/client.hpp"
#include "managers/openpbs/mom_hooks.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/grant_environment.hpp"
#include "queue/engines/openpbs/chunks.hpp"
#include "queue/engines/openpbs/listings.hpp"
#include "queue/site_sources.hpp"

namespace berth::cli {
namespace {

bool shares_contexts(const Json& event) { return !sharing_is_off(event.at("variables").get<Environment>()); }

// The answer has the job's new select= and place=.
Json rewrite_request(const SiteFile& site, const Json& event) {
  std::vector<pbs::Status> vnodes;
  for (const Json& vnode : event.at("vnodes"))
    vnodes.push_back({vnode.at("name").get<std::string>(), vnode.at("attributes").get<pbs::Attributes>()});
  const Cluster cluster = openpbs::read_cluster(vnodes);
  const pbs::Status asked{"", event.at("resources").get<pbs::Attributes>()};
  openpbs::Chunks chunks{asked["select"], asked["place"]};
  if (!asked["nodes"].empty()) {
    Request request{.parts = parse_parts(asked["nodes"])};
    if (!asked["mem"].empty()) request.mem = parse_size(asked["mem"], "mem");
    chunks = openpbs::chunks_for(request, cluster, read_site(sources_of(site), cluster).policy.placement);
  }
  return {{"select", openpbs::with_contexts(chunks, shares_contexts(event), cluster)},
          {"place", chunks.place}};
}

Json begin(const SiteFile& site, const Json& event) {
  const auto text = [&](const char* key) { return event.at(key).get<std::string>(); };
  const auto shortage =
      openpbs::begin_job(site, {.id = text("job"),
                                .user = text("user"),
                                .node = text("node"),
                                .exec_host = text("exec_host"),
                                .is_exclusive = text("place").find("excl") != std::string::npos,
                                .shares_contexts = shares_contexts(event)});
  if (shortage) report("berth", "requeueing it: " + *shortage);
  return {{"shortage", shortage}};
}

// This one runs as the job's user.
Json launch(const SiteFile& site, const Json& event) {
  const EnvironmentChange change = task_environment(site, event.at("job").get<std::string>(), host_name(),
                                                    event.at("variables").get<Environment>());
  if (!change.notice.empty()) report("berth", change.notice);
  return {{"set", change.set}, {"unset", change.unset}};
}

Json node_resources(const SiteFile& site) {
  const ContextReport contexts = report_contexts(site);
  return {{openpbs::contexts_resource, contexts.usable},
          {openpbs::sharing_resource, contexts.ranks_per_context}};
}

}  // namespace

void answer_openpbs_event(const SiteFile& site, const std::string& name) {
  const Json event = Json::parse(read_all(STDIN_FILENO, "the event", longest_message));
  if (name == "submit") return print_json(rewrite_request(site, event));
  if (name == "begin") return print_json(begin(site, event));
  if (name == "launch") return print_json(launch(site, event));
  if (name == "report") return print_json(node_resources(site));
  if (name != "end") throw Error(fmt::format("the event {} is not supported.", quote(name)));
  release_job(site, event.at("job").get<std::string>());
  print_json(Json::object());
}

}  // namespace berth::cli
