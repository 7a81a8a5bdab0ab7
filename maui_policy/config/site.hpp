#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "maui_policy/config/finding.hpp"
#include "maui_policy/reservation.hpp"
#include "maui_policy/scheduler_policy.hpp"

// config/ reads a site's own files, as Torque, Maui and LSF have them, into one Site.
//
// read_site() takes this path:
//  1. nodes_file.hpp reads Torque's nodes file into a Cluster, and lsf_config.hpp adds LSF's resources to it.
//  2. setting.hpp splits maui.cfg into Settings, one for each parameter or attribute.
//  3. maui_config.cpp offers each Setting to the readers in readers.hpp, of which each knows one topic.
//  4. ineffective_settings.cpp finds the settings that another setting, such as a weight of 0, turns off.
//
// These always hold:
//  - Every parameter of maui.cfg gets a Finding (finding.hpp), so none is ignored in silence. `berth doctor`
//    prints them.
//  - A malformed value throws an Error that names its file and line. An unknown parameter is only a Finding.
//  - The caller reads the files. This code sees only their text, which the embedded queue can therefore
//    store.
namespace berth {

// A file's path and contents. Both are empty if the site does not have that file.
struct SourceText {
  std::string path;
  std::string text;

  bool operator==(const SourceText&) const = default;
};

struct SiteSources {
  SourceText nodes;
  SourceText maui;
  SourceText lsf_conf;
  SourceText lsf_shared;
  SourceText lsf_cluster;
  // LSB_DEFAULT_PJLTYPE from the environment, which overrides lsf.conf.
  std::string mpi_types;
  // A policy from the command line or from `berth policy`, which overrides maui.cfg.
  std::optional<MatchPolicy> match;
  // The files that maui.cfg includes, directly or through others, in the order in which they are named.
  std::vector<SourceText> includes;
  std::vector<SourceText> fair_share_files;
};

// What a site's files say, together.
struct Site {
  Cluster cluster;
  SchedulerPolicy policy;
  std::vector<ReservationRules> reservations;
  // STATDIR, and the usage in the fair-share files that Maui has left there.
  std::string statistics_directory;
  std::vector<PastUsage> past_usage;
  // In the order of the files and their lines.
  std::vector<Finding> findings;
};

inline constexpr const char* default_queue = "batch";
// Lists the default queue, and each class that maui.cfg names.
std::vector<std::string> queue_names(const Site& site);

// If the sources have no nodes file, the cluster is `without_nodes_file`.
Site read_site(const SiteSources& sources, Cluster without_nodes_file = {});

// Throws if the site has an unsupported line that restricts access. No scheduler may run with such a site,
// since it would let jobs in that the line keeps out.
void check_access_is_enforced(const Site& site);

}  // namespace berth
