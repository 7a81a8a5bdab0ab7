#include "cli/setup/checks.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/setup/installation.hpp"
#include "managers/slurm/client.hpp"
#include "nodeagent/grant.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

void check_files(const SiteFile& site, std::vector<Check>& checks) {
  const Changes missing = plan_setup(site);
  const char* const topic = traits_of(site.manager).is_cluster ? "hooks" : "units";
  checks.push_back(missing.empty()
                       ? Check{topic, "they are installed."}
                       : Check{topic,
                               fmt::format("not as `berth setup` leaves them: {}.", listed(missing.files())),
                               fmt::format("Run `berth setup {} --apply`.", to_string(site.manager))});
  if (const auto part = part_that_others_can_change(berth_program())) {
    checks.push_back({"hooks",
                      fmt::format("they run berth as root, and others can change {}.", part->native()),
                      "Install berth where only root can write."});
  }
}

}  // namespace

std::optional<fs::path> part_that_others_can_change(const fs::path& path) {
  for (fs::path part = path; part != part.root_path(); part = part.parent_path()) {
    struct stat status {};
    ::stat(part.c_str(), &status);
    const bool others_can_write =
        (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && (status.st_mode & S_ISVTX) == 0;
    if (status.st_uid != 0 || others_can_write) return part;
  }
  return std::nullopt;
}

void check_slurm(const SiteFile& site, const std::vector<Unit>& units, std::vector<Check>& checks) {
  const slurm::Client slurm(site);
  const std::string config = slurm.run({"scontrol", "show", "config"});
  const bool taken_up = std::ranges::any_of(split(config, '\n'), [](std::string_view line) {
    const auto [name, value] = split_assignment(line);
    // From 24.05, there is a numbered line for each prolog.
    return (name == "Prolog" || name == "Prolog[0]") && value == own_file("prolog").native();
  });
  checks.push_back(taken_up ? Check{"slurm", "it runs berth's hooks."}
                            : Check{"slurm", "it does not run berth's hooks.",
                                    "Restart slurmctld, and slurmd on each node."});
  for (const slurm::Row& node : slurm.table({"sinfo", "--all", "--Node"}, std::array{"NodeHost", "Gres"})) {
    if (!is_this_machine(node.at("NodeHost"))) continue;
    const Contexts counted_by_slurm = slurm::contexts_in_gres(node.at("Gres"));
    const Contexts usable = context_supply(units, {}).usable;
    checks.push_back({"gres",
                      fmt::format("Slurm counts {} here, and the adapters have {}.",
                                  counted(counted_by_slurm.count, "context"), usable),
                      counted_by_slurm == usable
                          ? ""
                          : fmt::format("Run `berth setup slurm --contexts NODES={}`.", usable)});
    break;
  }
}

std::vector<Check> check_setup(const SiteFile& site, const std::vector<Unit>& units) {
  std::vector<Check> checks;
  const auto attempt = [&](const char* topic, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& fault) {
      const auto lines = split(fault.what(), '\n');
      checks.push_back({topic, std::string(lines.front()),
                        lines.size() > 1 ? std::string(lines.back()) : "Mend that first."});
    }
  };
  // Only root can see into mom_priv.
  if (::geteuid() == 0) attempt("hooks", [&] { check_files(site, checks); });
  attempt("server", [&] { setup_of(site.manager).check(site, units, checks); });
  return checks;
}

}  // namespace berth::cli
