#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace berth {

enum class Manager { embedded, torque, slurm };
std::string_view to_string(Manager manager);

inline constexpr const char* system_site_file = "/etc/berth/site.conf";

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
  std::string scratch = "/tmp";
  std::string sysfs = "/sys";
  std::string torque_home = "/var/spool/torque";
  std::string slurm_conf = "/etc/slurm/slurm.conf";

  // One of the manager's own commands, and never berth's of that name.
  std::filesystem::path command(std::string_view name) const;

  bool operator==(const SiteFile&) const = default;
};

SiteFile parse_site_file(std::string_view text, const std::string& file);
// Only what differs from the defaults.
std::string to_string(const SiteFile& site);
// A file that is absent chooses the embedded queue.
SiteFile read_site_file(const std::filesystem::path& file);

// BERTH_SITE, or the system's. Hooks take only the system's.
std::filesystem::path site_file_path();
// What this user's commands go by. A job of the embedded queue stays with that.
SiteFile this_site();

// Points this process's agent at the site's ledger, scratch space and adapters, unless variables say
// otherwise.
void use_ledger_of(const SiteFile& site);
// The same for root on a cluster. Others have a ledger of their own.
void use_site_ledger();

}  // namespace berth
