#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/config/site.hpp"
#include "maui_policy/reservation.hpp"
#include "maui_policy/scheduler_policy.hpp"

namespace berth {

struct MauiConfig {
  SchedulerPolicy policy;
  std::vector<ReservationRules> reservations;
  std::string statistics_directory;
};

// One "#INCLUDE FILE". A relative name is taken from the directory of the file that has the line.
struct Include {
  SourcePosition where;
  std::string path;
};
inline constexpr std::size_t most_includes = 100;

std::vector<Include> includes_of(const SourceText& source);

// Applies NODECFG to the cluster, and adds a finding for every parameter. As in Maui, the included files are
// read after the main one, wherever it names them.
MauiConfig parse_maui_config(const SourceText& main, std::span<const SourceText> includes, Cluster& cluster,
                             Findings& findings);

}  // namespace berth
