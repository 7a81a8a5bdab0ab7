// NODECFG, and the parameters of node sets.

#include <fmt/format.h>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

Verdict read_formula(const Setting& setting, Node& node) {
  const ParsedNodeFormula formula =
      at_position(setting.where, [&] { return parse_node_formula(setting.value); });
  node.formula = formula.weights;
  return formula.unsupported.empty() ? honoured
                                     : unsupported(listed(formula.unsupported) + " would count as 0");
}

void read_features(const Setting& setting, Node& node) {
  for (std::string& feature : setting.list(",:[]")) {
    if (!is_name(feature)) setting.refuse("Give names of properties, with commas between them.");
    if (!node.has(feature)) node.properties.push_back(std::move(feature));
  }
}

}  // namespace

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
  const std::string& name = setting.attribute;
  if (name == "ACCESS") return read_access(setting, node.access);
  if (name == "GRES") return read_generic_resources(setting, node.consumables);
  if (name == "PRIORITYF") return read_formula(setting, node);
  if (name == "FRAME" || name == "SLOT" || name == "NODETYPE")
    return irrelevant("it only describes the node");
  if (name == "CFGCLASS" || name == "AVLCLASS")
    return barring("Name each queue's nodes with CLASSCFG[QUEUE] HOSTLIST=");
  if (name == "MAXJOB") {
    node.most_jobs = setting.count() == 0 ? std::nullopt : std::optional(setting.count());
  } else if (name == "FEATURES") {
    read_features(setting, node);
  } else if (name == "PARTITION") {
    if (!is_name(setting.value)) setting.refuse("Give the name of one partition.");
    node.traits[partition_trait] = setting.value;
  } else if (name == "MAXLOAD") {
    node.max_load = read_max_load(setting);
  } else if (name == "PRIORITY") {
    node.priority = setting.number();
  } else if (name == "SPEED") {
    node.speed = setting.number();
  } else if (name == "PROCSPEED") {
    node.proc_speed = setting.count();
  } else if (!name.empty()) {
    return unsupported();
  }
  return honoured;
}

OptionalVerdict read_feature_header(const Setting& setting, Cluster& cluster) {
  const bool is_partition = setting.parameter == "FEATUREPARTITIONHEADER";
  if (!is_partition && setting.parameter != "FEATUREPROCSPEEDHEADER") return std::nullopt;
  // With a last "$", Maui takes only the features that go on with a digit.
  const bool needs_digit = setting.value.ends_with('$');
  const std::string_view header =
      std::string_view(setting.value).substr(0, setting.value.size() - (needs_digit ? 1 : 0));
  if (!is_name(header)) setting.refuse("Give the first letters of the features.");
  for (Node& node : cluster) {
    for (const std::string& property : node.properties) {
      if (!property.starts_with(header) || property == header) continue;
      const std::string rest = property.substr(header.size());
      if (!is_partition) {
        node.proc_speed = parse_integer(rest).value_or(node.proc_speed);
      } else if (!needs_digit || parse_integer(rest.substr(0, 1))) {
        node.traits.try_emplace(partition_trait, rest);
      }
    }
  }
  return honoured;
}

OptionalVerdict read_node_set_setting(const Setting& setting, NodeSetPolicy& policy) {
  const std::string& name = setting.parameter;
  if (name == "NODESETDELAY")
    return irrelevant("as in Maui, a job waits for a node set however long that takes");
  if (name == "NODESETPOLICY") {
    const auto selection = parse_node_set_selection(setting.value);
    if (!selection) setting.refuse("Use ONEOF, FIRSTOF, ANYOF or NONE.");
    policy.selection = *selection;
  } else if (name == "NODESETATTRIBUTE") {
    const auto attribute = parse_node_set_attribute(setting.value);
    if (!attribute && setting.value != "[NONE]")
      return unsupported("berth makes sets by FEATURE or PROCSPEED");
    policy.attribute = attribute.value_or(policy.attribute);
  } else if (name == "NODESETLIST") {
    policy.names = setting.value == "[NONE]" ? std::vector<std::string>{} : setting.list();
  } else if (name == "NODESETPRIORITYTYPE") {
    policy.priority = static_cast<NodeSetPolicy::Priority>(
        setting.choice(std::to_array<std::string_view>({"MINLOSS", "BESTRESOURCE", "BESTFIT", "WORSTFIT"})));
  } else if (name == "NODESETTOLERANCE") {
    policy.tolerance = setting.number();
  } else {
    return std::nullopt;
  }
  return honoured;
}

}  // namespace berth
