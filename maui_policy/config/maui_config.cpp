#include "maui_policy/config/maui_config.hpp"

#include <fmt/format.h>

#include <utility>

#include <algorithm>
#include <filesystem>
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
  if (!verdict) verdict = read_node_set_setting(setting, policy.placement.node_sets);
  if (!verdict) verdict = read_running_job_setting(setting, policy);
  if (setting.parameter == "COMPUTEHOSTS") return barring("Take the other nodes offline with pbsnodes -o");
  return verdict.value_or(unsupported());
}

Verdict read_nodes_setting(const Setting& setting, Cluster& cluster, const NodeNames& names) {
  Node trial;
  Verdict verdict = read_node_setting(setting, trial);
  if (verdict.restricts_access || (verdict.support == Support::unsupported && verdict.note.empty()))
    return verdict;
  if (setting.is_default()) {
    for (Node& node : cluster) read_node_setting(setting, node);
  } else if (const auto node = names.find(setting.index)) {
    read_node_setting(setting, cluster[*node]);
  } else if (!cluster.empty()) {
    return unsupported("it names a node that this cluster lacks");
  }
  return verdict;
}

void note_overridden(const std::vector<Setting>& settings, Findings& findings) {
  std::map<std::string, const Setting*> latest;
  for (const Setting& setting : settings) {
    if (setting.adds_up() || read_irrelevant_setting(setting)) continue;
    const Setting* const earlier = std::exchange(latest[setting.key()], &setting);
    if (earlier != nullptr && !same_ignoring_case(earlier->value, setting.value))
      findings.add(
          earlier->where, earlier->label(),
          {Support::overridden,
           fmt::format("line {}{} gives another value", setting.where.line,
                       setting.where.file == earlier->where.file ? "" : " of " + setting.where.file)});
  }
}

// A queue that was configured by an earlier release has kept only the text of the main file.
void note_includes(const SourceText& source, bool were_read, Findings& findings) {
  for (const Include& include : includes_of(source)) {
    findings.add(include.where, "#INCLUDE",
                 were_read ? honoured : unsupported("`berth reload` reads that file"));
  }
}

// Maui's home is the directory of maui.cfg, and it keeps its statistics in stats there by default.
std::string statistics_directory(const std::vector<Setting>& settings, const std::string& file) {
  std::string directory = "stats";
  for (const Setting& setting : settings) {
    if (setting.parameter == "STATDIR") directory = setting.value;
  }
  return std::filesystem::path(file).parent_path() / directory;
}

Verdict read_setting(const Setting& setting, SchedulerPolicy& policy, Cluster& cluster,
                     const NodeNames& names) {
  if (setting.parameter == "NODECFG") {
    return setting.index == "GLOBAL" && setting.attribute == "GRES"
               ? read_generic_resources(setting, policy.placement.global_resources)
               : read_nodes_setting(setting, cluster, names);
  }
  if (setting.parameter == "STATDIR") return honoured;
  if (setting.parameter == "ADMIN1") {
    std::ranges::move(setting.list(), std::back_inserter(policy.administrators));
    return honoured;
  }
  OptionalVerdict verdict = read_credential_setting(setting, policy);
  if (!verdict) verdict = read_feature_header(setting, cluster);
  return verdict ? *verdict : read_global_setting(setting, policy);
}

}  // namespace

std::vector<Include> includes_of(const SourceText& source) {
  constexpr std::string_view directive = "#INCLUDE";
  std::vector<Include> includes;
  for (const Line& line : content_lines(source.text, "")) {
    const auto fields = words(line.text);
    if (fields.front() != directive) continue;
    const SourcePosition where{source.path, line.number};
    if (fields.size() < 2)
      throw Error(where, "#INCLUDE names no file.", "Write it like #INCLUDE limits.cfg.");
    includes.push_back(
        {where, (std::filesystem::path(source.path).parent_path() / fields[1]).lexically_normal()});
  }
  return includes;
}

MauiConfig parse_maui_config(const SourceText& main, std::span<const SourceText> includes, Cluster& cluster,
                             Findings& findings) {
  std::vector<Setting> settings = read_settings(main.text, main.path);
  note_includes(main, !includes.empty(), findings);
  for (const SourceText& include : includes) {
    std::ranges::move(read_settings(include.text, include.path), std::back_inserter(settings));
    note_includes(include, true, findings);
  }
  std::ranges::for_each(settings, convert_old_reservation_syntax);
  note_overridden(settings, findings);
  std::stable_partition(settings.begin(), settings.end(), std::mem_fn(&Setting::is_default));

  MauiConfig config{.statistics_directory = statistics_directory(settings, main.path)};
  const NodeNames names(cluster);
  std::map<std::string, std::vector<Setting>> reservations;
  std::vector<std::pair<const Setting*, Verdict>> verdicts;
  for (const Setting& setting : settings) {
    if (setting.parameter == "SRCFG") {
      reservations[setting.index].push_back(setting);
    } else {
      verdicts.emplace_back(&setting, read_setting(setting, config.policy, cluster, names));
    }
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
