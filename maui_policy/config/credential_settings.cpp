#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

// "SOFT,HARD", or one number for both. As in Maui, 0 is no limit.
std::optional<Limit> read_limit(const Setting& setting, bool is_duration = false) {
  const auto value_of = [&](std::string_view text) -> std::optional<std::int64_t> {
    if (!is_duration || text.find(':') == std::string_view::npos) return parse_integer(text);
    return at_position(setting.where, [&] { return parse_duration(text, setting.label()).count(); });
  };
  const auto halves = split(setting.value, ',');
  const auto soft = value_of(halves.front());
  const auto hard = value_of(halves.back());
  if (halves.size() > 2 || !soft || !hard || (*hard > 0 && *soft > *hard))
    setting.refuse("Give a whole number, or a soft and a higher hard limit like 4,8.");
  if (*hard <= 0) return std::nullopt;
  return Limit{*soft <= 0 ? *hard : *soft, *hard};
}

// Maui lets MAXNODES pass for MAXNODE.
std::optional<LimitedResource> limited_resource(std::string_view name) {
  const auto resource = find_enum<LimitedResource>(limit_names.values, name);
  return resource || !name.ends_with('S') ? resource : limited_resource(name.substr(0, name.size() - 1));
}

// Moab's MAXGPU and MAXGRES[NAME].
OptionalVerdict read_consumable_limit(const Setting& setting, CredentialRules& rules) {
  const bool is_for_gpus = setting.attribute == "MAXGPU" || setting.attribute == "MAXGPUS";
  if (!is_for_gpus && setting.attribute != "MAXGRES") return std::nullopt;
  if (is_for_gpus ? !setting.qualifier.empty() : !is_name(setting.qualifier))
    return unsupported("berth takes MAXGPU=N and MAXGRES[NAME]=N");
  const std::string resource = is_for_gpus ? std::string(resource::gpus) : lower_case(setting.qualifier);
  rules.consumable_limits.erase(resource);
  if (const auto limit = read_limit(setting)) rules.consumable_limits[resource] = *limit;
  return honoured;
}

// MAXJOB, MAXIJOB, MAXJOBPERUSER, MAXJOB[USER] and MAXJOB[CLASS:short], and the same for the other limits.
OptionalVerdict read_limit_setting(const Setting& setting, CredentialRules& rules) {
  if (!setting.attribute.starts_with("MAX")) return std::nullopt;
  if (OptionalVerdict verdict = read_consumable_limit(setting, rules)) return verdict;
  std::string_view name = std::string_view(setting.attribute).substr(3);
  if (name == "JOBQUEUED") name = "IJOB";
  const bool is_idle_limit = name.starts_with('I');
  if (is_idle_limit) name.remove_prefix(1);
  std::string_view qualifier = setting.qualifier;
  if (constexpr std::string_view suffix = "PERUSER"; name.ends_with(suffix)) {
    name.remove_suffix(suffix.size());
    qualifier = "USER";
  }
  const auto resource = limited_resource(name);
  if (!resource) return std::nullopt;
  Limits* limits = is_idle_limit ? &rules.idle_limits : &rules.limits;
  if (!qualifier.empty()) {
    const auto parts = split(qualifier, ':');
    const auto other = find_enum<Credential>(credential_names.values, parts.front());
    if (!other || is_idle_limit) return unsupported();
    limits = &rules.sublimits[{*other, std::string(parts.size() > 1 ? parts[1] : "")}];
  }
  (*limits)[*resource] = read_limit(setting, resource == LimitedResource::walltime);
  return honoured;
}

// Reads the names of PLIST, PDEF, QLIST or QDEF, and takes the list's mode from a mark among them.
std::vector<std::string> read_marked_list(const Setting& setting, AccessList& list) {
  if (setting.value.find('&') != std::string::npos) list.mode = AccessList::Mode::intersects;
  if (setting.value.find('^') != std::string::npos) list.mode = AccessList::Mode::overrides;
  std::vector<std::string> names = setting.list(",:&^");
  std::erase(names, "[NONE]");
  return names;
}

// As in Maui, PDEF also adds its partition to the list.
void read_partitions(const Setting& setting, CredentialRules& rules) {
  AccessList& list = rules.partitions ? *rules.partitions : rules.partitions.emplace();
  for (const std::string& name : read_marked_list(setting, list)) {
    list.names.insert(lower_case(name));
    if (setting.attribute == "PDEF") rules.default_partition = lower_case(name);
  }
}

void read_qos(const Setting& setting, CredentialRules& rules) {
  const std::vector<std::string> names = read_marked_list(setting, rules.qos_list);
  if (setting.attribute == "QDEF") rules.default_qos = names.empty() ? "" : names.front();
  if (setting.attribute == "QLIST" || rules.qos_list.mode != AccessList::Mode::adds)
    rules.qos_list.names.insert(names.begin(), names.end());
}

Verdict read_flags(const Setting& setting, JobFlags& flags) {
  // These are in the order of all_job_flags.
  constexpr auto names =
      std::to_array<std::string_view>({"PREEMPTOR", "PREEMPTEE", "DEDICATED", "NOBF", "NORESERVATION"});
  constexpr auto harmless = std::to_array<std::string_view>({"RESTARTABLE", "BACKFILL", "NONE", "[NONE]"});
  std::vector<std::string> unknown;
  for (const std::string& flag : setting.list()) {
    if (same_ignoring_case(flag, "ADVRES") || same_ignoring_case(flag, "USERESERVED"))
      return barring("Keep these jobs to the reserved nodes with a partition and PLIST");
    if (const auto position =
            find_name(names, same_ignoring_case(flag, "DEDICATEDNODE") ? "DEDICATED" : flag)) {
      flags.*all_job_flags.at(*position) = true;
    } else if (!find_name(harmless, flag)) {
      unknown.push_back(upper_case(flag));
    }
  }
  return unknown.empty() ? honoured : unsupported("berth ignores " + listed(unknown));
}

// The attributes that SYSCFG has too.
OptionalVerdict read_access_rule(const Setting& setting, CredentialRules& rules) {
  const std::string& name = setting.attribute;
  if (name == "FLAGS" || name == "QFLAGS" || name == "JOBFLAGS") return read_flags(setting, rules.flags);
  if (name == "PLIST" || name == "PDEF") {
    read_partitions(setting, rules);
  } else if (name == "QLIST" || name == "QDEF") {
    read_qos(setting, rules);
  } else if (name == "ALIST") {
    std::ranges::move(setting.list(), std::back_inserter(rules.accounts));
  } else if (name == "ADEF") {
    rules.default_account = setting.value;
  } else if (!name.empty()) {
    return std::nullopt;
  }
  return honoured;
}

// Most of these are Moab's, such as REQUIREDUSERLIST and EXCL.FEATURES.
Verdict verdict_on_unknown(const Setting& setting) {
  const std::string& name = setting.attribute;
  if (name.ends_with("USERS") || name.ends_with("USERLIST") || name.ends_with("GROUPLIST") ||
      name == "MEMBERULIST")
    return barring("Admit those users to the nodes with SRCFG and USERLIST, or with a partition and PLIST");
  if (name == "STATE") return barring("Stop the queue with qstop, or close it with qdisable");
  if (name.ends_with("LIST") || name.starts_with("REQUIRED") || name.starts_with("EXCL"))
    return barring(
        "Keep these jobs to their nodes with a partition and PLIST, and to their QOS and account with QLIST "
        "and ALIST");
  return unsupported();
}

// SYSCFG PDEF alone takes no partition away from anybody.
Verdict read_system_setting(const Setting& setting, CredentialRules& system) {
  const bool had_list = system.partitions.has_value();
  const OptionalVerdict verdict = read_access_rule(setting, system);
  if (setting.attribute == "PDEF" && !had_list && system.partitions->mode == AccessList::Mode::adds)
    system.partitions.reset();
  if (system.partitions && !system.default_partition.empty())
    system.partitions->names.insert(system.default_partition);
  return verdict ? *verdict : verdict_on_unknown(setting);
}

Verdict read_share_target(Setting setting, CredentialRules& rules) {
  const char mark = setting.value.empty() ? '\0' : setting.value.back();
  if (mark == '^' || mark == '%') return unsupported("berth has targets, floors and ceilings, but no caps");
  using Kind = ShareTarget::Kind;
  const Kind kind = mark == '+' ? Kind::floor : mark == '-' ? Kind::ceiling : Kind::target;
  if (kind != Kind::target) setting.value.pop_back();
  rules.share = {setting.number(), kind};
  return honoured;
}

OptionalVerdict read_queue_setting(const Setting& setting, CredentialRules& rules) {
  if (setting.attribute == "NODEACCESSPOLICY") return read_access(setting, rules.access);
  if (setting.attribute == "HOSTLIST") {
    read_host_list(setting, rules.hosts);
  } else if (setting.attribute == "OVERRUN" || setting.attribute == "WCOVERRUN") {
    rules.overrun = read_overrun(setting);
  } else if (setting.attribute == "DEFAULT.FEATURES") {
    rules.features = setting.list(",:[]");
  } else {
    return std::nullopt;
  }
  return honoured;
}

OptionalVerdict read_rule(const Setting& setting, CredentialRules& rules) {
  const std::string& name = setting.attribute;
  if (OptionalVerdict limit = read_limit_setting(setting, rules)) return limit;
  if (OptionalVerdict cap = read_cap_setting(setting, rules.caps)) return cap;
  if (name == "FSTARGET") return read_share_target(setting, rules);
  if (name == "PRIORITY") {
    rules.priority = setting.number();
  } else if (name == "DEFAULT.WCLIMIT") {
    rules.default_walltime = std::max(setting.duration(), Seconds(1));
  } else {
    return read_access_rule(setting, rules);
  }
  return honoured;
}

}  // namespace

void read_host_list(const Setting& setting, std::string& hosts) {
  const auto patterns = setting.list(",");
  if (patterns.empty()) setting.refuse("Give nodes or regular expressions, with commas between them.");
  for (const std::string& pattern : patterns) {
    at_position(setting.where, [&] { nodes_matching({}, pattern); });
    hosts += (hosts.empty() ? "" : ",") + pattern;
  }
}

OptionalVerdict read_credential_setting(const Setting& setting, SchedulerPolicy& policy) {
  if (setting.parameter == "SYSCFG") return read_system_setting(setting, policy.system);
  const std::string_view parameter = setting.parameter;
  const auto kind =
      parameter.ends_with("CFG")
          ? find_enum<Credential>(credential_names.values, parameter.substr(0, parameter.size() - 3))
          : std::nullopt;
  if (!kind) return std::nullopt;
  if (setting.index.empty())
    throw Error(setting.where, setting.parameter + " names nobody.",
                "Put a name, or DEFAULT, in brackets after it.");
  RulesByName& all = policy.rules[*kind];
  const bool is_default = setting.is_default();
  if (is_default && !all.fallback) all.fallback.emplace();
  CredentialRules& own =
      is_default
          ? *all.fallback
          : all.named.try_emplace(setting.index, all.fallback.value_or(CredentialRules{})).first->second;
  // A credential's own partitions take the place of those that it has inherited from DEFAULT.
  if (!is_default && setting.attribute == "PLIST" && std::exchange(own.inherits_partitions, false)) {
    own.partitions.reset();
    if (own.default_partition == all.fallback.value_or(CredentialRules{}).default_partition)
      own.default_partition.clear();
    if (!own.default_partition.empty()) own.partitions = {{own.default_partition}};
  }
  OptionalVerdict verdict = read_rule(setting, own);
  if (!verdict && *kind == Credential::queue) verdict = read_queue_setting(setting, own);
  if (is_default) own.inherits_partitions = own.partitions.has_value();
  return verdict ? *verdict : verdict_on_unknown(setting);
}

}  // namespace berth
