#include "maui_policy/config/maui_config.hpp"

#include <fmt/format.h>

#include <utility>

#include <algorithm>
#include <functional>
#include <map>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

Verdict read_global_setting(const Setting& setting, SchedulerPolicy& policy) {
  if (OptionalVerdict verdict = read_irrelevant_setting(setting)) return *verdict;
  // Index 0 is allowed because Maui's showconfig writes it for the partition that is the whole cluster.
  if (!setting.attribute.empty() || (!setting.index.empty() && setting.index != "0")) return unsupported();
  OptionalVerdict verdict = read_placement_setting(setting, policy.placement);
  if (!verdict) verdict = read_backfill_setting(setting, policy.backfill);
  if (!verdict) verdict = read_priority_setting(setting, policy.weights);
  if (!verdict) verdict = read_fair_share_setting(setting, policy.fair_share);
  if (!verdict) verdict = read_cap_setting(setting, policy.caps);
  return verdict.value_or(unsupported());
}

Verdict read_nodes_setting(const Setting& setting, Cluster& cluster, const NodeNames& names) {
  Node trial;
  Verdict verdict = read_node_setting(setting, trial);
  if (verdict.support == Support::unsupported && verdict.note.empty()) return verdict;
  if (setting.is_default()) {
    for (Node& node : cluster) read_node_setting(setting, node);
  } else if (const auto node = names.find(setting.index)) {
    read_node_setting(setting, cluster[*node]);
  } else if (!cluster.empty()) {
    return unsupported("it names a node that this cluster lacks");
  }
  return verdict;
}

// As in Maui the last value wins, except that lists add up.
void note_overridden(const std::vector<Setting>& settings, Findings& findings) {
  std::map<std::string, const Setting*> latest;
  for (const Setting& setting : settings) {
    if (setting.attribute.ends_with("LIST") || setting.attribute == "GRES" ||
        read_irrelevant_setting(setting))
      continue;
    const std::string key = fmt::format("{}[{}][{}]", setting.label(),
                                        setting.index == "0" ? "" : setting.index, setting.qualifier);
    const Setting* const earlier = std::exchange(latest[key], &setting);
    if (earlier != nullptr && !same_ignoring_case(earlier->value, setting.value))
      findings.add(earlier->where, earlier->label(),
                   {Support::overridden, fmt::format("line {} gives another value", setting.where.line)});
  }
}

void note_includes(std::string_view text, const std::string& file, Findings& findings) {
  for (const Line& line : content_lines(text, "")) {
    if (line.text.starts_with("#INCLUDE"))
      findings.add({file, line.number}, "#INCLUDE", unsupported("copy that file's lines into this one"));
  }
}

}  // namespace

MauiConfig parse_maui_config(std::string_view text, const std::string& file, Cluster& cluster,
                             Findings& findings) {
  std::vector<Setting> settings = read_settings(text, file);
  std::ranges::for_each(settings, convert_old_reservation_syntax);
  note_overridden(settings, findings);
  note_includes(text, file, findings);
  std::stable_partition(settings.begin(), settings.end(), std::mem_fn(&Setting::is_default));

  MauiConfig config;
  const NodeNames names(cluster);
  std::map<std::string, std::vector<Setting>> reservations;
  std::vector<std::pair<const Setting*, Verdict>> verdicts;
  for (const Setting& setting : settings) {
    if (setting.parameter == "SRCFG") {
      reservations[setting.index].push_back(setting);
      continue;
    }
    OptionalVerdict verdict = read_credential_setting(setting, config.policy.rules);
    if (setting.parameter == "NODECFG") {
      verdict = setting.index == "GLOBAL" && setting.attribute == "GRES"
                    ? read_generic_resources(setting, config.policy.placement.global_resources)
                    : read_nodes_setting(setting, cluster, names);
    }
    verdicts.emplace_back(&setting, verdict ? *verdict : read_global_setting(setting, config.policy));
  }
  // Whether a setting has an effect may depend on a later line.
  for (const auto& [setting, verdict] : verdicts) {
    const std::string obstacle =
        verdict.support == Support::honoured ? why_ineffective(*setting, config.policy) : "";
    findings.add(setting->where, setting->label(),
                 obstacle.empty() ? verdict : irrelevant("it has no effect while " + obstacle));
  }
  for (const auto& [index, its_settings] : reservations) {
    if (auto rules = read_reservation(its_settings, findings))
      config.reservations.push_back(*std::move(rules));
  }
  return config;
}

}  // namespace berth
