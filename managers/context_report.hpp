#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "managers/site_file.hpp"
#include "resources/amounts.hpp"

namespace berth {

// What a node tells a scheduler of its adapters.
struct ContextReport {
  std::int64_t units = 0;
  Slots ranks_per_context;
  Contexts installed;
  Contexts usable;
  Contexts free;
  // By the job's id, up to its first dot.
  std::map<std::string, Contexts> grants;

  // Taken by others than the manager's jobs.
  Contexts held_outside() const;

  bool operator==(const ContextReport&) const = default;
};

// As root, after use_ledger_of.
ContextReport report_contexts(const SiteFile& site);

// "units:1;sharers:4;contexts:4;usable:4;free:2;17:2". It has nothing that Torque takes for a separator.
std::string to_string(const ContextReport& report);
// Nothing for other text, such as a fault's.
std::optional<ContextReport> parse_context_report(std::string_view text);

}  // namespace berth
