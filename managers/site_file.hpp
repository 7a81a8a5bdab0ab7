#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace berth {

enum class Manager { embedded, torque, slurm };
std::string_view to_string(Manager manager);

inline constexpr const char* system_site_file = "/etc/berth/site.conf";
// `berth setup --undo` moves the site file here, until the manager has let go of the hooks and the last job
// with a grant has ended.
inline constexpr const char* undone_site_file = "/etc/berth/undone.conf";

// How berth is set up on a cluster. `berth setup` writes it.
struct SiteFile {
  Manager manager = Manager::embedded;
  // Holds the manager's bin and lib. If empty, they are on the usual search paths.
  std::string prefix;
  // The site's maui.cfg, and a match policy that overrides it. Each may be empty.
  std::string config;
  std::string policy;
  // On each node's own disk.
  std::string state = "/var/lib/berth";
  // If empty, jobs keep a TMPDIR that the site gives them, and otherwise get one in /tmp.
  std::string scratch;
  std::string sysfs = "/sys";
  std::string torque_home = "/var/spool/torque";
  std::string slurm_conf = "/etc/slurm/slurm.conf";

  // One of the manager's own commands, and never berth's of that name.
  std::optional<std::filesystem::path> find_command(std::string_view name) const;
  // The same, but it throws if there is none.
  std::filesystem::path command(std::string_view name) const;

  bool operator==(const SiteFile&) const = default;
};

SiteFile parse_site_file(std::string_view text, const std::string& file);
// Only what differs from the defaults.
std::string to_string(const SiteFile& site);
// A file that is absent chooses the embedded queue.
SiteFile read_site_file(const std::filesystem::path& file);

// The system's site file, or the one of an undo that is not complete. No variable changes it.
SiteFile site_of_hooks();
// BERTH_SITE, or the system's.
std::filesystem::path site_file_path();
// What this user's commands go by. A job of the embedded queue stays with that.
SiteFile this_site();
// Whether a file or a variable says so, or this_site() only gives the defaults.
bool site_is_named();

// Points this process's agent at the site's ledger, scratch space and adapters, unless variables say
// otherwise.
void use_ledger_of(const SiteFile& site);
// The same for root on a cluster. Others have a ledger of their own.
void use_site_ledger();

}  // namespace berth
