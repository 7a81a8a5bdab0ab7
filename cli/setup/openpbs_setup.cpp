#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/message.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/setup/installation.hpp"
#include "managers/openpbs/client.hpp"
#include "nodeagent/grant.hpp"
#include "queue/engines/openpbs/listings.hpp"

// All of OpenPBS's part is on the server, which sends the hook to the moms. A node needs only the site file.
namespace berth::cli {
namespace {

constexpr std::string_view hook_events =
    "queuejob,execjob_begin,execjob_launch,execjob_end,execjob_abort,exechost_startup,exechost_"
    "periodic";
// The cgroup hook has the order 100, and a site's hooks have 1 unless they say otherwise. berth's comes after
// those, so that it sees the request and the TMPDIR that they leave.
constexpr int hook_order = 200;

std::filesystem::path sched_config(const SiteFile& site) {
  return site.pbs_home() / "sched_priv/sched_config";
}

// A node may have the server's folders too, but only the server has a database.
bool is_openpbs_server(const SiteFile& site) {
  return std::filesystem::exists(site.pbs_home() / "datastore");
}

CommandResult qmgr(const SiteFile& site, const std::string& directive, std::string_view input = {}) {
  return run_to_end({{site.command("qmgr"), "-c", directive}}, input);
}

void plan_directive(Changes& changes, const SiteFile& site, const std::string& directive,
                    const std::string& input = {}) {
  changes.run(fmt::format("qmgr -c {}", shell_word(directive)), [=] {
    if (const CommandResult result = qmgr(site, directive, input); result.exit.failed())
      throw Error(fmt::format("qmgr has refused {}: {}", quote(directive), trim(result.errors)));
  });
}

bool exists_on_server(const SiteFile& site, std::string_view object) {
  return !qmgr(site, fmt::format("list {}", object)).exit.failed();
}

// A string in JSON is one in Python too.
std::string hook_script(const SiteFile& site) {
  std::string script = shared_file("openpbs_hook.py");
  boost::replace_first(script, "\"@LOG@\"", Json(hook_log(site).native()).dump());
  boost::replace_first(script, "\"@BERTH@\"", Json(berth_program().native()).dump());
  return script;
}

// The scheduler counts only the resources that the `resources:` line of its config lists. That file allows no
// comment at the end of a line, so the line is changed in place.
void plan_sched_config(Changes& changes, const SiteFile& site, bool counts_contexts) {
  const std::string config = read_file(sched_config(site));
  std::vector<std::string> lines;
  for (const std::string_view line : split(config, '\n')) {
    const auto parts = split(line, '"');
    lines.emplace_back(line);
    if (parts.size() != 3 || trim(line.substr(0, line.find(':'))) != "resources") continue;
    std::vector<std::string_view> names = split(parts[1], ',');
    const auto is_contexts = [](std::string_view name) { return trim(name) == openpbs::contexts_resource; };
    if (std::ranges::any_of(names, is_contexts) == counts_contexts) continue;
    std::erase_if(names, is_contexts);
    const std::string added = counts_contexts ? fmt::format(", {}", openpbs::contexts_resource) : "";
    lines.back() = fmt::format("{}\"{}{}\"{}", parts[0], fmt::join(names, ","), added, parts[2]);
  }
  changes.write(sched_config(site), fmt::to_string(fmt::join(lines, "\n")));
}

void plan_resource(Changes& changes, const SiteFile& site, std::string_view name, std::string_view type,
                   std::string_view flags) {
  const CommandResult listing = qmgr(site, fmt::format("list resource {}", name));
  if (listing.exit.failed())
    return plan_directive(changes, site,
                          fmt::format("create resource {} type={},flag={}", name, type, flags));
  if (listing.output.find(fmt::format("type = {}\n", type)) == std::string::npos)
    throw Error(fmt::format("the server has a resource {} already, and its type is not {}.", name, type),
                "berth needs that name. Delete the resource with qmgr, or rename it.");
}

}  // namespace

void plan_openpbs_setup(Changes& changes, const SiteFile& site, const ContextCounts& /*counts*/) {
  if (!is_openpbs_server(site)) return;
  // `berth wait` and `berth why` need the records of finished jobs.
  if (!openpbs::Client(site).server().is_true("job_history_enable"))
    plan_directive(changes, site, "set server job_history_enable=true");
  plan_resource(changes, site, openpbs::contexts_resource, "float", "nh");
  plan_resource(changes, site, openpbs::sharing_resource, "long", "h");
  plan_sched_config(changes, site, true);
  if (!exists_on_server(site, "hook berth"))
    plan_directive(changes, site,
                   fmt::format("create hook berth event=\"{}\",order={}", hook_events, hook_order));
  if (const std::string script = hook_script(site);
      qmgr(site, "export hook berth application/x-python default").output != script)
    plan_directive(changes, site, "import hook berth application/x-python default -", script);
}

// The resources stay, because the server refuses to delete one that a job or its history names. Without the
// scheduler's line they have no effect, so waiting jobs that ask for contexts still start.
void plan_openpbs_undo(Changes& changes, const SiteFile& site) {
  if (!is_openpbs_server(site)) return;
  // This throws if the server is down, which must not be taken for a hook that has gone.
  openpbs::Client(site).server();
  if (exists_on_server(site, "hook berth")) plan_directive(changes, site, "delete hook berth");
  plan_sched_config(changes, site, false);
}

void check_openpbs(const SiteFile& site, const std::vector<Unit>& units, std::vector<Check>& checks) {
  const Cluster cluster = openpbs::read_cluster(openpbs::Client(site).vnodes());
  checks.push_back({"openpbs", "its server answers."});
  const auto node =
      std::ranges::find_if(cluster, [](const Node& each) { return is_this_machine(each.name); });
  if (node == cluster.end()) return;
  const Contexts counted_by_server = node->fabric ? node->fabric->usable : Contexts{};
  const Contexts usable = context_supply(units, {}).usable;
  checks.push_back(
      {"contexts",
       fmt::format("OpenPBS counts {} here, and the adapters have {}.",
                   counted(counted_by_server.count, "context"), usable),
       counted_by_server == usable
           ? ""
           : "Run `berth setup openpbs --apply` on the server. The count follows within two minutes."});
}

}  // namespace berth::cli
