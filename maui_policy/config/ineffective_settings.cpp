// Priority is a sum of products. A setting that berth reads still does nothing if another factor of its
// product is 0, and most of Maui's weights are 0 by default.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

std::string if_zero(const Weight& weight, std::string_view stem) {
  return weight.times == 0 ? fmt::format("{}WEIGHT is 0", stem) : "";
}

std::string first_obstacle(std::initializer_list<std::string> obstacles) {
  const auto* const found =
      std::ranges::find_if(obstacles, [](const std::string& each) { return !each.empty(); });
  return found == obstacles.end() ? "" : *found;
}

std::string if_no_share_policy(const SchedulerPolicy& policy) {
  return policy.fair_share.metric == FairSharePolicy::Metric::none ? "FSPOLICY is not set" : "";
}

// PRIORITY and FSTARGET in USERCFG and its like.
std::string credential_obstacle(const Setting& setting, const SchedulerPolicy& policy) {
  const PriorityWeights& weights = policy.weights;
  for (const Credential kind : all_credentials) {
    const std::string_view name = credential_names[kind];
    if (setting.parameter != fmt::format("{}CFG", name)) continue;
    if (setting.attribute == "PRIORITY")
      return first_obstacle({if_zero(weights.credentials[kind], name), if_zero(weights.credential, "CRED")});
    if (setting.attribute == "FSTARGET") {
      return first_obstacle({if_zero(weights.shares[kind], fmt::format("FS{}", name)),
                             if_zero(weights.fair_share, "FS"), if_no_share_policy(policy)});
    }
  }
  return {};
}

// The obstacle for the weight of one of priority's four components, if every weight within that component is
// 0.
std::string if_all_zero(std::span<const Weight> parts, std::string_view example) {
  const bool all_zero = std::ranges::all_of(parts, [](const Weight& each) { return each.times == 0; });
  return all_zero ? fmt::format("{}WEIGHT and the other weights of its part are 0", example) : "";
}

std::string weight_obstacle(const Setting& setting, const SchedulerPolicy& policy) {
  PriorityWeights weights = policy.weights;
  const Weight* const weight = weight_set_by(setting, weights);
  // A site that writes 0 wants the setting to have no effect, so there is nothing to report.
  if (weight == nullptr || setting.number() == 0) return {};
  if (const std::string_view name = setting.parameter; name.ends_with("CAP") && weight->times == 0)
    return if_zero(*weight, name.substr(0, name.size() - 3));
  for (const Credential kind : all_credentials) {
    if (weight == &weights.credentials[kind]) return if_zero(weights.credential, "CRED");
    if (weight == &weights.shares[kind])
      return first_obstacle({if_zero(weights.fair_share, "FS"), if_no_share_policy(policy)});
  }
  if (weight == &weights.credential) return if_all_zero(weights.credentials.values, "USER");
  if (weight == &weights.fair_share)
    return first_obstacle({if_all_zero(weights.shares.values, "FSUSER"), if_no_share_policy(policy)});
  if (weight == &weights.service)
    return if_all_zero(std::array{weights.queue_time, weights.expansion}, "QUEUETIME");
  if (weight == &weights.resource) {
    return if_all_zero(std::array{weights.nodes, weights.procs, weights.memory, weights.equivalents,
                                  weights.proc_seconds, weights.walltime},
                       "PROC");
  }
  const bool is_service = weight == &weights.queue_time || weight == &weights.expansion;
  return is_service ? if_zero(weights.service, "SERVICE") : if_zero(weights.resource, "RES");
}

}  // namespace

std::string why_ineffective(const Setting& setting, const SchedulerPolicy& policy) {
  if (setting.parameter == "NODECFG" && setting.attribute.starts_with("PRIORITY"))
    return policy.placement.allocation == AllocationPolicy::priority ? ""
                                                                     : "NODEALLOCATIONPOLICY is not PRIORITY";
  if (setting.parameter.starts_with("NODESET") && setting.parameter != "NODESETPOLICY")
    return policy.placement.node_sets.selection == NodeSetPolicy::Selection::none ? "NODESETPOLICY is not set"
                                                                                  : "";
  if (setting.attribute == "PRIORITY" || setting.attribute == "FSTARGET")
    return credential_obstacle(setting, policy);
  const std::string& name = setting.parameter;
  const PriorityWeights& weights = policy.weights;
  if (name == "XFMINWCLIMIT")
    return first_obstacle({if_zero(weights.expansion, "XFACTOR"), if_zero(weights.service, "SERVICE")});
  if (name == "FSINTERVAL" || name == "FSDEPTH" || name == "FSDECAY") return if_no_share_policy(policy);
  if (name == "FSPOLICY" && policy.fair_share.metric != FairSharePolicy::Metric::none)
    return first_obstacle({if_all_zero(weights.shares.values, "FSUSER"), if_zero(weights.fair_share, "FS")});
  if (name == "BACKFILLMETRIC" && policy.backfill.order != BackfillPolicy::Order::best_fit)
    return "BACKFILLPOLICY is not BESTFIT";
  return weight_obstacle(setting, policy);
}

}  // namespace berth
