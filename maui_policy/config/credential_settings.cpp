#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

// "SOFT,HARD", or one number for both. As in Maui, 0 is no limit.
std::optional<Limit> read_limit(const Setting& setting) {
  const auto halves = split(setting.value, ',');
  const auto soft = parse_integer(halves.front());
  const auto hard = parse_integer(halves.back());
  if (halves.size() > 2 || !soft || !hard || (*hard > 0 && *soft > *hard))
    setting.refuse("Give a whole number, or a soft and a higher hard limit like 4,8.");
  if (*hard <= 0) return std::nullopt;
  return Limit{*soft <= 0 ? *hard : *soft, *hard};
}

// MAXJOB, MAXJOBPERUSER, MAXJOB[USER] and MAXJOB[CLASS:short], and the same for the other limits.
OptionalVerdict read_limit_setting(const Setting& setting, CredentialRules& rules) {
  std::string_view name = setting.attribute;
  std::string_view qualifier = setting.qualifier;
  if (constexpr std::string_view suffix = "PERUSER"; name.ends_with(suffix)) {
    name.remove_suffix(suffix.size());
    qualifier = "USER";
  }
  // Maui lets MAXNODES pass for MAXNODE.
  if (name.ends_with('S')) name.remove_suffix(1);
  const auto resource = find_enum<LimitedResource>(limit_names.values, name);
  if (!resource) return std::nullopt;
  Limits* limits = &rules.limits;
  if (!qualifier.empty()) {
    const auto parts = split(qualifier, ':');
    const auto other = find_enum<Credential>(credential_names.values, parts.front());
    if (!other) return unsupported();
    limits = &rules.sublimits[{*other, std::string(parts.size() > 1 ? parts[1] : "")}];
  }
  (*limits)[*resource] = read_limit(setting);
  return honoured;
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
  if ((name == "QDEF" || name == "QLIST") && setting.value.find_first_of("&^") != std::string::npos)
    return unsupported(
        "berth only joins the QOS lists of a job's credentials, so a list with & or ^ has no effect");
  if (name == "PRIORITY") {
    rules.priority = setting.number();
  } else if (name == "DEFAULT.WCLIMIT") {
    rules.default_walltime = std::max(setting.duration(), Seconds(1));
  } else if (name == "ADEF") {
    rules.default_account = setting.value;
  } else if (name == "QDEF") {
    rules.default_qos = setting.value;
  } else if (name == "QLIST") {
    std::ranges::move(setting.list(), std::back_inserter(rules.allowed_qos));
  } else if (!name.empty()) {
    return std::nullopt;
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

OptionalVerdict read_credential_setting(const Setting& setting, PerCredential<RulesByName>& rules) {
  const std::string_view parameter = setting.parameter;
  const auto kind =
      parameter.ends_with("CFG")
          ? find_enum<Credential>(credential_names.values, parameter.substr(0, parameter.size() - 3))
          : std::nullopt;
  if (!kind) return std::nullopt;
  if (setting.index.empty())
    throw Error(setting.where, setting.parameter + " names nobody.",
                "Put a name, or DEFAULT, in brackets after it.");
  RulesByName& all = rules[*kind];
  const bool is_default = setting.is_default();
  if (is_default && !all.fallback) all.fallback.emplace();
  CredentialRules& own =
      is_default
          ? *all.fallback
          : all.named.try_emplace(setting.index, all.fallback.value_or(CredentialRules{})).first->second;
  OptionalVerdict verdict = read_rule(setting, own);
  if (!verdict && *kind == Credential::queue) verdict = read_queue_setting(setting, own);
  return verdict.value_or(unsupported());
}

Verdict read_generic_resources(const Setting& setting, Consumables& resources) {
  // This is Maui's count for a resource that is given none.
  constexpr std::int64_t default_count = 9999;
  for (const std::string& item : setting.list(",+")) {
    const auto halves = split(item, ':');
    const auto count = halves.size() == 1 ? default_count : parse_integer(halves.back());
    if (halves.size() > 2 || !is_name(halves.front()) || count < 1 || count > 1'000'000'000)
      setting.refuse("Write it like GRES=matlab:4,abaqus:20.");
    resources.set(lower_case(halves.front()), *count);
  }
  return honoured;
}

Verdict read_node_setting(const Setting& setting, Node& node) {
  if (setting.attribute == "ACCESS") return read_access(setting, node.access);
  if (setting.attribute == "GRES") return read_generic_resources(setting, node.consumables);
  if (setting.attribute == "MAXJOB") {
    node.most_jobs = setting.count() == 0 ? std::nullopt : std::optional(setting.count());
  } else if (setting.attribute == "FEATURES") {
    for (std::string& feature : setting.list(",:[]")) {
      if (!is_name(feature)) setting.refuse("Give names of properties, with commas between them.");
      if (!node.has(feature)) node.properties.push_back(std::move(feature));
    }
  } else if (!setting.attribute.empty()) {
    return unsupported();
  }
  return honoured;
}

}  // namespace berth
