#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

template <std::size_t size>
using Names = std::array<std::string_view, size>;

Verdict replaced(const Setting& setting, std::string_view substitute) {
  return unsupported(fmt::format("berth uses {} in place of {}", substitute, upper_case(setting.value)));
}

MatchPolicy read_match_policy(const Setting& setting) {
  constexpr std::string_view remedy = "Use EXACTNODE, EXACTPROC or both. Without this line, jobs pack.";
  if (setting.value.empty()) setting.refuse(remedy);
  MatchPolicy policy;
  for (const std::string& value : setting.list()) {
    const std::string name = lower_case(value);
    if (name == "exactnode") {
      policy.exact_node = true;
    } else if (name == "exactproc") {
      policy.exact_proc = true;
    } else if (name != "[none]" && name != "none" && name != "pack") {
      setting.refuse(remedy);
    }
  }
  return policy;
}

Verdict read_allocation_policy(const Setting& setting, AllocationPolicy& policy) {
  constexpr Names<6> others = {"CONTIGUOUS", "MAXBALANCE", "MINLOCAL", "MINGLOBAL", "FIRSTSET", "LOCAL"};
  const auto known =
      parse_allocation_policy(same_ignoring_case(setting.value, "MACHINEPRIO") ? "PRIORITY" : setting.value);
  if (!known && !find_name(others, setting.value))
    setting.refuse("Use FIRSTAVAILABLE, LASTAVAILABLE, MINRESOURCE, CPULOAD, PRIORITY or FASTEST.");
  policy = known.value_or(PlacementPolicy{}.allocation);
  return known ? honoured : replaced(setting, to_string(policy));
}

Verdict read_backfill_order(const Setting& setting, BackfillPolicy::Order& order) {
  using Order = BackfillPolicy::Order;
  constexpr Names<9> names = {"NONE",   "FIRSTFIT",    "BESTFIT", "OFF",    "ON",
                              "GREEDY", "BESTTIMEFIT", "LAZY",    "PREEMPT"};
  constexpr std::array orders = {Order::none, Order::first_fit, Order::best_fit, Order::none,
                                 Order::first_fit};
  const std::size_t position = setting.value == "[NONE]" ? 0 : setting.choice(names);
  order = position < orders.size() ? orders[position] : Order::first_fit;
  return position < orders.size() ? honoured : replaced(setting, "FIRSTFIT");
}

// Maps the part of a parameter's name before WEIGHT or CAP to its weight. It includes the older names that
// Maui still accepts.
std::map<std::string, Weight*, std::less<>> weights_by_stem(PriorityWeights& weights) {
  std::map<std::string, Weight*, std::less<>> stems = {{"CRED", &weights.credential},
                                                       {"DIRECTSPEC", &weights.credential},
                                                       {"FS", &weights.fair_share},
                                                       {"SERVICE", &weights.service},
                                                       {"SERVICEW", &weights.service},
                                                       {"SERV", &weights.service},
                                                       {"RES", &weights.resource},
                                                       {"QUEUETIME", &weights.queue_time},
                                                       {"XFACTOR", &weights.expansion},
                                                       {"NODE", &weights.nodes},
                                                       {"PROC", &weights.procs},
                                                       {"MEM", &weights.memory},
                                                       {"PE", &weights.equivalents},
                                                       {"PS", &weights.proc_seconds},
                                                       {"WALLTIME", &weights.walltime},
                                                       {"UFS", &weights.shares[Credential::user]},
                                                       {"GFS", &weights.shares[Credential::group]},
                                                       {"AFS", &weights.shares[Credential::account]}};
  for (const Credential kind : all_credentials) {
    stems.emplace(credential_names[kind], &weights.credentials[kind]);
    stems.emplace(fmt::format("FS{}", credential_names[kind]), &weights.shares[kind]);
  }
  return stems;
}

Verdict read_share_metric(Setting setting, FairSharePolicy& policy) {
  using Metric = FairSharePolicy::Metric;
  constexpr Names<10> names = {"DEDICATEDPS", "DEDICATEDPES", "NONE",         "[NONE]",     "OFF",
                               "ON",          "PSDEDICATED",  "PESDEDICATED", "UTILIZEDPS", "PSUTILIZED"};
  constexpr std::array metrics = {Metric::procs, Metric::equivalents, Metric::none,  Metric::none,
                                  Metric::none,  Metric::procs,       Metric::procs, Metric::equivalents};
  policy.relative = setting.value.ends_with('%');
  if (policy.relative) setting.value.pop_back();
  const std::size_t position = setting.choice(names);
  policy.metric = position < metrics.size() ? metrics[position] : Metric::procs;
  return position < metrics.size() ? honoured : replaced(setting, "DEDICATEDPS");
}

}  // namespace

Verdict read_access(const Setting& setting, Access& access) {
  constexpr Names<2> stricter = {"SINGLETASK", "DEDICATED"};
  const auto known = parse_access(setting.value);
  if (!known && !find_name(stricter, setting.value)) setting.refuse("Use SHARED, SINGLEUSER or SINGLEJOB.");
  access = known.value_or(Access::single_job);
  return known ? honoured : replaced(setting, to_string(access));
}

OptionalVerdict read_placement_setting(const Setting& setting, PlacementPolicy& policy) {
  if (setting.parameter == "NODEALLOCATIONPOLICY") return read_allocation_policy(setting, policy.allocation);
  if (setting.parameter == "NODEACCESSPOLICY") return read_access(setting, policy.access);
  if (setting.parameter != "JOBNODEMATCHPOLICY") return std::nullopt;
  policy.match = read_match_policy(setting);
  return honoured;
}

OptionalVerdict read_backfill_setting(const Setting& setting, BackfillPolicy& policy) {
  const std::string& name = setting.parameter;
  if (name == "BACKFILLPOLICY" || name == "BACKFILLTYPE") return read_backfill_order(setting, policy.order);
  if (name == "BACKFILLMETRIC") {
    const std::size_t position = setting.choice(Names<4>{"PROCS", "SECONDS", "PROCSECONDS", "NODES"});
    policy.metric = static_cast<BackfillPolicy::Metric>(position % 3);
    return position < 3 ? honoured : replaced(setting, "PROCS");
  }
  if (name == "RESERVATIONPOLICY") {
    const std::size_t position = setting.choice(Names<4>{"CURRENTHIGHEST", "HIGHEST", "NEVER", "DEFAULT"});
    policy.reservation_policy = static_cast<BackfillPolicy::ReservationPolicy>(position % 3);
  } else if (name == "BACKFILLDEPTH") {
    policy.backfill_depth = static_cast<std::size_t>(setting.count());
  } else if (name == "RESERVATIONDEPTH") {
    policy.depth = static_cast<std::size_t>(setting.count());
  } else {
    return std::nullopt;
  }
  return honoured;
}

OptionalVerdict read_priority_setting(const Setting& setting, PriorityWeights& weights) {
  const std::string_view name = setting.parameter;
  if (name == "REJECTNEGPRIOJOBS")
    return setting.boolean() ? unsupported("a job with a negative priority may run") : honoured;
  if (name == "ENABLENEGJOBPRIORITY") {
    weights.may_be_negative = setting.boolean();
    return honoured;
  }
  if (name == "XFMINWCLIMIT") {
    weights.shortest_walltime = setting.value == "-1" ? Seconds{} : setting.duration();
    return honoured;
  }
  for (const auto& [suffix, member] :
       {std::pair(std::string_view("WEIGHT"), &Weight::times), {"CAP", &Weight::cap}}) {
    if (!name.ends_with(suffix)) continue;
    const auto stems = weights_by_stem(weights);
    const auto stem = stems.find(name.substr(0, name.size() - suffix.size()));
    if (stem == stems.end())
      return parse_number(setting.value) == 0 ? irrelevant("it is zero") : unsupported();
    stem->second->*member = setting.number();
    return honoured;
  }
  return std::nullopt;
}

const Weight* weight_set_by(const Setting& setting, PriorityWeights& weights) {
  const std::string_view name = setting.parameter;
  for (const std::string_view suffix : {"WEIGHT", "CAP"}) {
    if (!name.ends_with(suffix)) continue;
    const auto stems = weights_by_stem(weights);
    const auto stem = stems.find(name.substr(0, name.size() - suffix.size()));
    if (stem != stems.end()) return stem->second;
  }
  return nullptr;
}

OptionalVerdict read_fair_share_setting(const Setting& setting, FairSharePolicy& policy) {
  constexpr std::int64_t deepest = 1000;
  if (setting.parameter == "FSPOLICY") return read_share_metric(setting, policy);
  if (setting.parameter == "FSINTERVAL") {
    policy.interval = setting.duration();
    if (policy.interval == Seconds{}) setting.refuse("Give one second or more.");
  } else if (setting.parameter == "FSDEPTH") {
    policy.depth = setting.count(1, deepest);
  } else if (setting.parameter == "FSDECAY") {
    policy.decay = setting.number();
    // Maui takes a percentage too.
    if (policy.decay > 1) policy.decay /= 100;
    if (policy.decay < 0 || policy.decay > 1) setting.refuse("Give a fraction from 0 to 1.");
  } else {
    return std::nullopt;
  }
  return honoured;
}

OptionalVerdict read_cap_setting(const Setting& setting, JobCaps& caps) {
  const std::string& name = setting.attribute.empty() ? setting.parameter : setting.attribute;
  // Maui's showconfig writes -1 for no limit.
  const bool none = setting.value == "-1" || setting.value == "0";
  if (name == "SYSTEMMAXJOBWALLTIME" || name == "MAX.WCLIMIT") {
    caps.walltime = none ? std::nullopt : std::optional(setting.duration());
  } else if (name == "SYSTEMMAXPROCPERJOB" || name == "MAXPROCPERJOB") {
    caps.procs = none ? std::nullopt : std::optional(setting.count());
  } else if (name == "MAXNODEPERJOB") {
    caps.nodes = none ? std::nullopt : std::optional(setting.count());
  } else {
    return std::nullopt;
  }
  return honoured;
}

}  // namespace berth
