#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/site_files.hpp"
#include "cli/setup/installation.hpp"
#include "cli/setup/undo.hpp"
#include "maui_policy/request.hpp"
#include "nodeagent/grant.hpp"
#include "nodeagent/probe.hpp"
#include "queue/site_sources.hpp"

namespace berth::cli {
namespace {

Usage setup_usage() {
  return {
      .synopsis = "berth setup local|torque|slurm|openpbs [OPTION...]",
      .summary =
          "Show the changes that would add berth to this machine's resource manager. With --apply, make "
          "them.\n"
          "The site's own hooks keep running. Run it as root, on the server and on each node.\n"
          "`local` needs no manager: it makes one queue for all of this machine's users.",
      .example = "berth setup torque --config /usr/local/maui/maui.cfg --apply",
      .options =
          {{"apply", nullptr, "make the changes"},
           {"undo", nullptr, "show or make the changes that remove berth again"},
           config_option,
           policy_option,
           {"nodes", "FILE", "for `local`: virtual nodes, in place of this machine's cores"},
           {"prefix", "DIRECTORY",
            "the directory with the manager's bin and lib, if they are not on the usual paths"},
           {"torque-home", "DIRECTORY", "by default /var/spool/torque"},
           {"slurm-conf", "FILE", "by default $SLURM_CONF, or /etc/slurm/slurm.conf"},
           {"contexts", "[NODES=]N",
            "the adapter contexts of each Slurm node, or of one NodeName line; by default this machine's"},
           {"state", "DIRECTORY",
            "where each node records its jobs' grants, on a disk of its own; by default /var/lib/berth"},
           {"scratch", "A:B",
            "where jobs' TMPDIRs go; by default they keep the site's own, or else get one in /tmp"},
           {"sysfs", "DIRECTORY", "stand-in adapters, for a trial"}},
      .fewest_operands = 1,
      .most_operands = 1};
}

// Applies the options to the existing site file, so that what an earlier run was told still holds.
SiteFile chosen_site(const CommandLine& line) {
  const std::string& name = line.operands.front();
  const Manager manager = manager_named(name).value_or(Manager::embedded);
  if (manager == Manager::embedded)
    throw Error(fmt::format("the resource manager {} is not supported.", quote(name)),
                "Use local, torque, slurm or openpbs.");
  SiteFile site = line.has("undo") ? site_of_hooks() : read_site_file(system_site_file);
  if (site.manager != Manager::embedded && site.manager != manager) {
    throw Error(fmt::format("berth is set up for {} here.", to_string(site.manager)),
                fmt::format("First run `berth setup {} --undo --apply`.", to_string(site.manager)));
  }
  if (site.manager == Manager::embedded) setup_of(manager).find_paths(site);
  site.manager = manager;
  for (const auto& [option, member] : {std::pair("config", &SiteFile::config),
                                       {"prefix", &SiteFile::prefix},
                                       {"nodes", &SiteFile::nodes},
                                       {"torque-home", &SiteFile::torque_home},
                                       {"slurm-conf", &SiteFile::slurm_conf},
                                       {"state", &SiteFile::state},
                                       {"scratch", &SiteFile::scratch},
                                       {"sysfs", &SiteFile::sysfs}}) {
    if (const auto path = line.value(option)) site.*member = std::filesystem::absolute(*path);
  }
  if (line.has("nodes") && manager != Manager::local)
    throw Error("--nodes is only for `berth setup local`.", "A cluster's manager knows its own nodes.");
  if (line.has("config")) site.policy.clear();
  if (const auto policy = line.value("policy")) site.policy = to_string(parse_match_policy(*policy));
  if (parse_site_file(to_string(site), "the options") != site)
    throw Error("a path with # or a line break in it is not supported.");
  return site;
}

ContextCounts chosen_counts(const CommandLine& line, const SiteFile& site) {
  ContextCounts counts;
  for (const auto& [option, value] : line.options) {
    if (option != "contexts") continue;
    if (site.manager != Manager::slurm)
      throw Error("--contexts is only for Slurm.",
                  fmt::format("{}'s nodes report their own.", traits_of(site.manager).title));
    const auto [nodes, count] = split_assignment(value);
    counts[std::string(count ? nodes : "")] = {
        count.value_or(nodes) == "0" ? 0 : parse_count(count.value_or(nodes), "--contexts")};
  }
  if (!counts.contains("") && read_site_file(system_site_file).manager == Manager::embedded)
    counts[""] = context_supply(probe_units(site.sysfs), {}).usable;
  return counts;
}

// `afterwards` says what the administrator must do once the changes are made.
void show_and_apply(const CommandLine& line, const Changes& changes, const std::string& afterwards) {
  fmt::print("{}", changes.description());
  if (line.has("apply")) changes.apply();
  if (changes.empty()) {
    fmt::print("There is nothing to change.\n");
  } else {
    fmt::print("{}\n", line.has("apply") ? afterwards : "Nothing has changed yet. Add --apply.");
  }
}

void undo_setup(const CommandLine& line, const SiteFile& site) {
  use_ledger_of(site);
  const Undo undo = plan_undo(site);
  if (undo.next_steps.empty())
    return show_and_apply(
        line, undo.changes,
        traits_of(site.manager).is_cluster
            ? "berth is out of this machine's manager."
            : fmt::format("The shared queue is gone. Its history stays in {}.", site.state));
  const std::string afterwards =
      fmt::format("{}\nThen run this command again, to finish.", fmt::join(undo.next_steps, "\n"));
  if (undo.changes.empty()) return fmt::print("{}\n", afterwards);
  show_and_apply(line, undo.changes, afterwards);
}

}  // namespace

int setup(const Arguments& arguments) {
  const CommandLine line = parse(setup_usage(), arguments);
  const SiteFile site = chosen_site(line);
  if (line.has("undo")) {
    undo_setup(line, site);
    return 0;
  }
  // The config is parsed now, so that a bad file stops the setup and not every later job.
  if (line.has("config")) read_site(sources_of(site));
  if (line.has("nodes")) read_site({.nodes = {site.nodes, read_file(site.nodes)}});
  show_and_apply(line, plan_setup(site, chosen_counts(line, site)),
                 fmt::format("{} Then run `berth doctor`.", setup_of(site.manager).after_setup));
  return 0;
}

}  // namespace berth::cli
