#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// managers/ connects berth to a cluster's resource manager: Torque, Slurm or OpenPBS. The site file, in this
// header, says which one the cluster has. Each has a folder that talks to it, and the other files hold what
// is common to all.
//
// On each of its nodes, one job takes this path, through the `berth hook` commands (cli/hook.cpp):
//  1. The prologue, as root, learns the job's slots from the manager
//     (pbs_mom_plugin/prologue.hpp, slurm/hooks.hpp or openpbs/mom_hooks.hpp).
//  2. grant_job() (job_grants.hpp) reserves a grant, and writes a copy for the job's user (grant_file.hpp).
//  3. Before each of the job's tasks, task_environment() turns that copy into variables.
//  4. The epilogue, as root, calls release_job().
//
// These always hold:
//  - Root's hooks use only the system's site file, and never read a grant's copy.
//  - If contexts are short, the job is requeued. After any other fault in berth, it runs without a grant.
//  - A grant whose epilogue was lost is released by the next prologue on that node.
namespace berth {

// `embedded` is a user's own embedded queue, and `local` the one that all of a machine's users share.
enum class Manager { embedded, local, torque, slurm, openpbs };
std::string_view to_string(Manager manager);
std::optional<Manager> manager_named(std::string_view name);

inline constexpr const char* system_site_file = "/etc/berth/site.conf";
// `berth setup --undo` moves the site file here, until the manager has let go of the hooks and the last job
// with a grant has ended.
inline constexpr const char* undone_site_file = "/etc/berth/undone.conf";

// How berth is set up on a cluster. `berth setup` writes it.
struct SiteFile {
  Manager manager = Manager::embedded;
  // The directory that holds the manager's bin and lib. If it is empty, the usual search paths are used.
  std::string prefix;
  // The site's maui.cfg, and a match policy that overrides it. Each may be empty.
  std::string config;
  std::string policy;
  // The shared queue's nodes file. If this is empty, the machine is its one node.
  std::string nodes;
  // The directory for the ledger and the grants' copies. It must be on each node's own disk.
  std::string state = "/var/lib/berth";
  // The root for tempdirs. If it is empty, jobs keep a TMPDIR that the site gives them, or else get
  // one in /tmp.
  std::string scratch;
  std::string sysfs = "/sys";
  std::string torque_home = "/var/spool/torque";
  std::string slurm_conf = "/etc/slurm/slurm.conf";
  std::string openpbs_home = "/var/spool/pbs";

  // The directory of a PBS's spool and logs. The manager must be Torque or OpenPBS.
  std::filesystem::path pbs_home() const;

  // Finds one of the manager's commands. It skips berth's own command of that name, such as qsub.
  std::optional<std::filesystem::path> find_command(std::string_view name) const;
  // The same, but it throws if there is none.
  std::filesystem::path command(std::string_view name) const;

  bool operator==(const SiteFile&) const = default;
};

// What sets a manager apart, for the code that serves them all. The rest of a manager is its Engine
// (queue/engines/open_engine.hpp) and its ManagerSetup (cli/setup/installation.hpp).
struct ManagerTraits {
  // The name in the site file, and the one for messages.
  std::string_view name;
  std::string_view title;
  // This is false for berth's own queues, which need no hooks.
  bool is_cluster;
  // The variable in which a job finds its id.
  const char* job_variable;
  // When berth's qsub cannot make a job interactive, and what to do instead.
  std::string_view interactive_limit;
  std::string_view interactive_remedy;
  // These two are null unless the manager descends from PBS.
  const char* pbs_library = nullptr;
  std::string SiteFile::*pbs_home = nullptr;

  // A PBS has its own qsub and the like, starts tasks through TM, and writes accounting logs.
  bool is_pbs() const { return pbs_library != nullptr; }
};
const ManagerTraits& traits_of(Manager manager);

SiteFile parse_site_file(std::string_view text, const std::string& file);
// Gives the file's text, with the engine and only those settings that differ from the defaults.
std::string to_string(const SiteFile& site);
// A file that is absent chooses the embedded queue.
SiteFile read_site_file(const std::filesystem::path& file);

// The system's site file, or the one of an undo that is not complete. No variable changes it.
SiteFile site_of_hooks();
// BERTH_SITE, or the system's.
std::filesystem::path site_file_path();
// The site for this user's commands. Inside a job of the embedded queue it is always the embedded queue.
SiteFile this_site();
// True if a site file or a variable chooses the engine, and false if this_site() only gives the defaults.
bool site_is_named();

// The manager whose job this process is in, as berth's hooks have said.
std::optional<Manager> manager_of_job();

// Points this process's agent at the site's ledger, scratch space and adapters, unless
// variables say otherwise.
void use_ledger_of(const SiteFile& site);
// Calls use_ledger_of() if this is root on a cluster. Other users have a ledger of their own.
void use_site_ledger();

}  // namespace berth
