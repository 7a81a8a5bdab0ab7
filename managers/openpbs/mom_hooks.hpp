#pragma once

#include <optional>
#include <string>

#include "managers/site_file.hpp"

namespace berth::openpbs {

// What the mom's own record of a job says, when the job begins on this node.
struct BeginningJob {
  std::string id;
  std::string user;
  // The mom's name for this node, as it stands in exec_host.
  std::string node;
  std::string exec_host;
  // The job's place= has excl or exclhost.
  bool is_exclusive = false;
  bool shares_contexts = true;
};

// Reserves the job's grant. It returns nothing on success, and the reason if contexts are short.
std::optional<std::string> begin_job(const SiteFile& site, const BeginningJob& job);

}  // namespace berth::openpbs
