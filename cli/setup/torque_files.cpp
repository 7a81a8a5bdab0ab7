#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/setup/installation.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::array<std::string_view, 4> mom_hooks = {"prologue", "prologue.parallel", "epilogue",
                                                       "epilogue.parallel"};
// The directory to which the site's own hooks move. They keep their names, because one script often serves as
// several hooks, and acts on the name that it is called by.
constexpr const char* site_hooks = "site-hooks";

fs::path mom_directory(const SiteFile& site) { return fs::path(site.torque_home) / "mom_priv"; }

bool is_there(const fs::path& file) { return fs::exists(fs::symlink_status(file)); }

// pbs_mom makes this check before it runs a hook. berth must make it too, because pbs_mom will no longer see
// the site's file.
void check_site_hook(const fs::path& hook) {
  struct stat status {};
  if (::stat(hook.c_str(), &status) != 0 || status.st_uid != 0 ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 || (status.st_mode & S_IXUSR) == 0) {
    throw Error(fmt::format("{} is not a program that only root can change.", hook.native()),
                "Correct its owner and its mode, or move it away.");
  }
  if (!fs::is_symlink(hook)) return;
  if (const fs::path target = fs::read_symlink(hook);
      target.is_relative() && std::ranges::count(mom_hooks, target.native()) == 0)
    throw Error(fmt::format("{} is a relative link, which would break when it moves.", hook.native()),
                "Make it absolute.");
}

// Escapes a path, to give a shell pattern that matches only that path.
std::string escaped_glob(const std::string& path) {
  std::string pattern;
  for (const char letter : path)
    pattern += std::string_view("*?[]\\").find(letter) == std::string_view::npos ? std::string{letter}
                                                                                 : std::string{'\\', letter};
  return pattern;
}

// Reads a Boolean as pbs_mom does.
bool is_on(std::string_view value) {
  return lower_case(value).find_first_of("ty1") == 0 || same_ignoring_case(value, "on");
}

void plan_mom_config(Changes& changes, const SiteFile& site) {
  const fs::path file = mom_directory(site) / "config";
  const std::string text = without_own_lines(fs::exists(file) ? read_file(file) : "");
  std::map<std::string, std::string> values = {
      {"SITE_HOOK", ""}, {"LOGIN_BATCH", "yes"}, {"LOGIN_INTERACTIVE", "yes"}};
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = words(line.substr(0, line.find('#')));
    const std::string name = fields.size() < 2 ? "" : lower_case(fields[0]);
    if (name == "$job_starter_run_privileged" && is_on(fields[1])) {
      throw Error({file, lines.size() + 1}, "a job starter that runs as root is not supported.",
                  "Turn $job_starter_run_privileged off.");
    }
    if (name == "$job_starter") values["SITE_HOOK"] = fields[1];
    if (name.starts_with("$source_login_"))
      values[upper_case(name.substr(name.find("login")))] = is_on(fields[1]) ? "yes" : "no";
    lines.push_back(name == "$job_starter" ? replaced_line(line) : std::string(line));
  }
  // Jobs' users cannot read mom_priv. The second line is for a pbs_mom without the resource plugin.
  const fs::path starter = job_starter_script(site);
  changes.write(starter, filled_script("job-starter", site, values), 0755);
  lines.insert(
      lines.begin(),
      {own_line("$job_starter " + starter.native()),
       own_line(fmt::format("berth !timeout 2 {} hook report", shell_word(berth_program().native())))});
  changes.write(file, fmt::to_string(fmt::join(lines, "\n")));
}

}  // namespace

fs::path job_starter_script(const SiteFile& site) { return fs::path(site.torque_home) / "berth-job-starter"; }

void plan_torque_setup(Changes& changes, const SiteFile& site) {
  if (!fs::is_directory(site.torque_home))
    throw Error(fmt::format("there is no {}.", site.torque_home),
                "Name Torque's spool directory with --torque-home.");
  const fs::path directory = mom_directory(site);
  if (!fs::is_directory(directory)) return;
  for (const std::string_view name : mom_hooks) {
    const fs::path hook = directory / name;
    const fs::path kept = directory / site_hooks / name;
    if (is_there(hook) && !is_own_script(hook)) {
      if (is_there(kept))
        throw Error(fmt::format("both {} and {} are the site's.", hook.native(), kept.native()),
                    "Keep one of them.");
      check_site_hook(hook);
      changes.make_directory(kept.parent_path());
      changes.move(hook, kept);
    }
    const std::string stage(name.substr(0, name.find('.')));
    changes.write(
        hook, filled_script("node-hook", site, {{"STAGE", stage}, {"SITE_HOOK", escaped_glob(kept)}}), 0500);
  }
  plan_mom_config(changes, site);
}

void plan_torque_undo(Changes& changes, const SiteFile& site) {
  const fs::path directory = mom_directory(site);
  if (const fs::path config = directory / "config"; fs::exists(config))
    changes.write(config, without_own_lines(read_file(config)));
  std::error_code absent;
  auto left = std::distance(fs::directory_iterator(directory / site_hooks, absent), {});
  for (const std::string_view name : mom_hooks) {
    if (!is_own_script(directory / name)) continue;
    changes.remove(directory / name);
    if (!is_there(directory / site_hooks / name)) continue;
    changes.move(directory / site_hooks / name, directory / name);
    --left;
  }
  if (left == 0) changes.remove(directory / site_hooks);
}

}  // namespace berth::cli
