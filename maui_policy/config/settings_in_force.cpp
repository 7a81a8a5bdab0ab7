#include "maui_policy/config/settings_in_force.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace berth {
namespace {

// A test checks that these change nothing.
constexpr std::string_view default_settings = R"(
JOBNODEMATCHPOLICY [NONE]
NODEALLOCATIONPOLICY LASTAVAILABLE
NODEACCESSPOLICY SHARED
NODEAVAILABILITYPOLICY DEDICATED
NODELOADPOLICY ADJUSTSTATE
NODEMAXLOAD 0
NODESETPOLICY [NONE]
BACKFILLPOLICY FIRSTFIT
BACKFILLDEPTH 0
BACKFILLMETRIC PROCS
RESERVATIONPOLICY CURRENTHIGHEST
RESERVATIONDEPTH 1
PREEMPTPOLICY REQUEUE
JOBMAXOVERRUN -1
SYSTEMMAXJOBWALLTIME -1
SYSTEMMAXPROCPERJOB -1
FSPOLICY [NONE]
FSINTERVAL 12:00:00
FSDEPTH 8
FSDECAY 1
ENABLENEGJOBPRIORITY FALSE
CREDWEIGHT 1
FSWEIGHT 1
SERVICEWEIGHT 1
RESWEIGHT 1
QUEUETIMEWEIGHT 1
XFACTORWEIGHT 0
XFMINWCLIMIT 00:02:00
)";

}  // namespace

std::vector<Setting> settings_in_force(const SiteSources& sources, bool with_defaults) {
  std::vector<Setting> all = read_settings(with_defaults ? default_settings : "", "");
  const auto add = [&](const SourceText& file) {
    std::ranges::move(read_settings(file.text, file.path), std::back_inserter(all));
  };
  add(sources.maui);
  std::ranges::for_each(sources.includes, add);
  if (const auto& match = sources.match)
    add({"", fmt::format("JOBNODEMATCHPOLICY {} {}", match->exact_node ? "EXACTNODE" : "[NONE]",
                         match->exact_proc ? "EXACTPROC" : "")});

  std::vector<Setting> kept;
  std::set<std::string> later;
  std::ranges::reverse(all);
  for (const Setting& setting : all) {
    if (!may_hold_a_key(setting.parameter) && (setting.adds_up() || later.insert(setting.key()).second))
      kept.push_back(setting);
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace berth
