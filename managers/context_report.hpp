#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "managers/site_file.hpp"
#include "resources/amounts.hpp"

namespace berth {

// What a node tells the scheduler about its adapters. On Torque it travels in pbs_mom's status updates.
struct ContextReport {
  std::int64_t units = 0;
  Slots ranks_per_context;
  Contexts installed;
  Contexts usable;
  Contexts free;
  // By the job's id, up to its first dot.
  std::map<std::string, Contexts> grants;

  // The contexts that are taken, but not by the manager's jobs.
  Contexts held_outside() const;

  bool operator==(const ContextReport&) const = default;
};

// Reads this node's report. The caller must be root, and must have called use_ledger_of().
ContextReport report_contexts(const SiteFile& site);

// "units:1;sharers:4;contexts:4;usable:4;free:2;17:2". It has nothing that Torque takes for a separator.
std::string to_string(const ContextReport& report);
// Gives nothing if the text is not a report, as when it is an error message.
std::optional<ContextReport> parse_context_report(std::string_view text);

}  // namespace berth
