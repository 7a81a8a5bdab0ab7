#include "cli/setup/installation.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/setup/torque_checks.hpp"
#include "managers/configured_managers.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

constexpr const char* agent_unit = "berth-agent.service";
constexpr const char* sched_unit = "berth-sched.service";

}  // namespace

fs::path unit_file(const std::string& name) { return fs::path("/etc/systemd/system") / name; }

void plan_unit(Changes& changes, const std::string& name) {
  std::string program = berth_program();
  for (const char* const special : {"\\", "\""})
    boost::replace_all(program, special, std::string("\\") + special);
  boost::replace_all(program, "%", "%%");
  changes.write(unit_file(name), boost::replace_all_copy(shared_file(name), "@BERTH@", '"' + program + '"'),
                0644);
}

std::string shared_file(const std::string& name) {
  return read_file(install_prefix() / "share/berth" / name);
}

const ManagerSetup& setup_of(Manager manager) {
  using Paths = std::vector<fs::path>;
  static const std::map<Manager, ManagerSetup> setups{
      {Manager::local,
       {[](SiteFile& site) { site.config = own_file("maui.cfg"); }, plan_local_setup,
        "Users get qsub with: eval \"$(berth shellenv)\"\nWithout systemd, have root keep `berth queue "
        "starter` running.",
        plan_local_undo, "", [](const SiteFile&) { return Paths{}; }, check_local}},
      {Manager::torque,
       {[](SiteFile&) {},
        [](Changes& changes, const SiteFile& site, const ContextCounts&) {
          plan_torque_setup(changes, site);
        },
        "Now send pbs_mom a SIGHUP. On the server, start berth-sched in place of Maui.", plan_torque_undo,
        "Send pbs_mom a SIGHUP. On the server, start Maui in place of berth-sched.",
        [](const SiteFile& site) { return Paths{job_starter_script(site)}; },
        [](const SiteFile& site, const std::vector<Unit>&, std::vector<Check>& checks) {
          check_torque(site, checks);
        }}},
      {Manager::slurm,
       {[](SiteFile& site) { site.slurm_conf = variable("SLURM_CONF").value_or(site.slurm_conf); },
        plan_slurm_setup, "Now restart slurmctld, and slurmd on each node.", plan_slurm_undo,
        "Restart slurmctld, and slurmd on each node.", [](const SiteFile&) { return slurm_scripts(); },
        check_slurm}},
      {Manager::openpbs,
       {read_openpbs_conf, plan_openpbs_setup, "Now, on the server, send pbs_sched a SIGHUP.",
        plan_openpbs_undo, "On the server, send pbs_sched a SIGHUP.", [](const SiteFile&) { return Paths{}; },
        check_openpbs}}};
  return setups.at(manager);
}

fs::path own_file(const std::string& name) { return fs::path(system_site_file).replace_filename(name); }

fs::path hook_log(const SiteFile& site) { return fs::path(site.state) / "hooks.log"; }

std::string filled_script(const std::string& name, const SiteFile& site,
                          std::map<std::string, std::string> values) {
  values.insert({{"BERTH", berth_program()}, {"LOG", hook_log(site)}});
  const std::string pattern = shared_file(name);
  std::string script;
  for (const std::string_view line : split(trim(pattern), '\n')) {
    const auto open = line.find("=@");
    script +=
        open == std::string_view::npos
            ? std::string(line)
            : fmt::format("{}={}", line.substr(0, open),
                          shell_word(values.at(std::string(line.substr(open + 2, line.size() - open - 3)))));
    script += '\n';
  }
  return script;
}

bool is_own_script(const fs::path& file) {
  constexpr std::size_t head = 256;
  return fs::is_regular_file(fs::symlink_status(file)) &&
         read_up_to(open_file(file, O_RDONLY).get(), head, file.native()).find("`berth setup` wrote it.") !=
             std::string::npos;
}

Changes plan_setup(const SiteFile& site, const ContextCounts& counts) {
  Changes changes;
  if (read_site_file(system_site_file) != site) changes.write(system_site_file, to_string(site));
  changes.remove(undone_site_file);
  changes.make_directory(site.state);
  setup_of(site.manager).plan(changes, site, counts);
  if (traits_of(site.manager).is_cluster) plan_unit(changes, agent_unit);
  if (site.manager == Manager::torque && fs::exists(fs::path(site.torque_home) / "server_priv"))
    plan_unit(changes, sched_unit);
  return changes;
}

void plan_units_undo(Changes& changes) {
  for (const char* const unit : {agent_unit, sched_unit}) changes.remove(unit_file(unit));
}

}  // namespace berth::cli
