#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/site_files.hpp"
#include "cli/setup/checks.hpp"
#include "nodeagent/checks.hpp"
#include "nodeagent/network_choice.hpp"
#include "nodeagent/probe.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/site_sources.hpp"

namespace berth::cli {

namespace {

Check check_network(bool is_cluster) {
  const auto [description, unused_adapter, is_none] = first_network_choice();
  const std::string result = fmt::format("the first choice of a job across nodes is {}.", description);
  // Jobs on one machine need no network.
  if (is_none && is_cluster)
    return {"network", result, "Install libfabric 1.9 or later, and bring up an interface."};
  if (unused_adapter.empty()) return {"network", result, ""};
  return {"network", fmt::format("{} libfabric does not offer the adapter {}.", result, unused_adapter),
          "Install a libfabric that has the adapter's provider, and give the adapter an IP address. fi_info "
          "lists what libfabric offers."};
}

std::vector<Check> check_this_machine(const SiteFile& site) {
  const std::vector<Unit> units = probe_units(sysfs_root());
  std::vector<Check> checks = check_node(units);
  checks.push_back(check_network(traits_of(site.manager).is_cluster));
  if (const auto manager = detected_manager()) {
    checks.push_back(
        {"site",
         fmt::format("there is no site file, so commands go to {} ({}), with berth's default policy.",
                     traits_of(manager->site.manager).title, manager->evidence),
         fmt::format("As root, run `berth setup {}`.", to_string(manager->site.manager))});
  }
  if (site.manager == Manager::embedded) return checks;
  if (const auto scratch = std::ranges::find(checks, "scratch", &Check::topic);
      scratch != checks.end() && scratch->remedy.empty() && site.scratch.empty() &&
      traits_of(site.manager).is_cluster)
    scratch->result = "jobs keep a TMPDIR that the site gives them. Other " + scratch->result;
  std::ranges::move(check_setup(site, units), std::back_inserter(checks));
  return checks;
}

// The site's files as they are now.
SiteSources site_sources(const SiteFile& site) {
  if (!traits_of(site.manager).is_cluster) {
    const bool is_up = !detected_manager() && engine_is_up();
    return is_up ? read_again(open_engine()->sources()) : SiteSources{};
  }
  // Slurm and OpenPBS have their own schedulers, and a Torque node need not have maui.cfg.
  return site.manager == Manager::torque && std::filesystem::exists(site.config)
             ? read_again(sources_of(site))
             : SiteSources{};
}

}  // namespace

int doctor(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth doctor [--nodes FILE] [--config FILE] [--lsf PATH]",
       .summary =
           "Check this node's network, links, locked memory, /dev/shm, scratch space and libraries, what\n"
           "`berth setup` installed, and the queue's files as they are now; or only the files named. Each\n"
           "parameter in them is honoured, irrelevant here, unsupported or overridden. Exit 1 for a fault\n"
           "or an unsupported one.",
       .example = "berth doctor --nodes nodes --config maui.cfg",
       .options = {nodes_option, config_option, lsf_option, json_option}},
      arguments);
  const bool files_named = line.has("nodes") || line.has("config") || line.has("lsf");
  const SiteFile site = files_named ? SiteFile{} : this_site();
  if (site.manager != Manager::embedded) use_ledger_of(site);
  const std::vector<Check> checks = files_named ? std::vector<Check>{} : check_this_machine(site);
  const std::vector<Finding> findings =
      read_site(files_named ? read_sources(line) : site_sources(site)).findings;
  const auto count = [&](Support support) {
    return std::ranges::count(findings, support, [](const Finding& each) { return each.verdict.support; });
  };
  const bool healthy = count(Support::unsupported) == 0 &&
                       std::ranges::all_of(checks, [](const Check& check) { return check.remedy.empty(); });
  if (line.has("json")) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
      list.push_back({{"file", finding.where.file},
                      {"line", finding.where.line},
                      {"parameter", finding.parameter},
                      {"support", to_string(finding.verdict.support)},
                      {"note", finding.verdict.note},
                      {"times", finding.times}});
    }
    const auto check_json = [](const Check& check) {
      return Json{{"topic", check.topic},
                  {"ok", check.remedy.empty()},
                  {"result", check.result},
                  {"remedy", text_or_null(check.remedy)}};
    };
    print_json({{"ok", healthy}, {"checks", json_list(checks, check_json)}, {"findings", list}});
  } else {
    for (const Check& check : checks) {
      fmt::print("{:6} {}: {}\n", check.remedy.empty() ? "ok" : "FAULT", check.topic, check.result);
      if (!check.remedy.empty()) fmt::print("{:6} {}\n", "", check.remedy);
    }
    for (const Finding& finding : findings) fmt::print("{}\n", to_string(finding));
    if (files_named || !findings.empty())
      fmt::print("{} honoured, {} irrelevant, {} unsupported, {} overridden.\n", count(Support::honoured),
                 count(Support::irrelevant), count(Support::unsupported), count(Support::overridden));
  }
  return healthy ? 0 : 1;
}

}  // namespace berth::cli
