#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/pbs/full_status.hpp"
#include "maui_policy/resource_value.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

std::string node_state(const NodeStatus& node) {
  std::size_t used = 0;
  for (const NodeJob& job : node.jobs) used += job.cores.size();
  if (node.down) return node.mark.offline ? "down,offline" : "down";
  if (!node.mark.offline) return node.free > Slots{} ? "free" : "job-exclusive";
  return std::cmp_less(used, node.cores.count) ? "offline" : "offline,job-exclusive";
}

// The names are PBS Pro's, since Torque has none for these.
Attributes resource_attributes(const NodeStatus& node) {
  std::map<std::string, std::string> lines;
  for (const auto& [name, value] : node.traits) lines["resources_available." + name] = value;
  for (const auto& [name, amount] : node.consumables) {
    const auto written = node.traits.find(name);
    const bool is_size =
        written != node.traits.end() && parse_amount(written->second).value_or(Amount{}).is_size;
    lines["resources_available." + name] = to_string(Amount{amount, is_size});
    lines["resources_assigned." + name] = to_string(Amount{node.consumables_in_use[name], is_size});
  }
  return {lines.begin(), lines.end()};
}

Attributes node_attributes(const NodeStatus& node) {
  std::vector<std::string> jobs;
  jobs.reserve(node.jobs.size());
  for (const NodeJob& job : node.jobs) jobs.push_back(number_ranges(job.cores) + "/" + job.id);
  std::vector<std::string> status;
  if (node.memory) status.push_back(fmt::format("physmem={}kb", node.memory->count / 1024));
  if (node.contexts > Contexts{})
    status.push_back(fmt::format("contexts={},free_contexts={}", node.contexts, node.free_contexts));
  const std::int64_t gpus = node.consumables[resource::gpus];
  Attributes attributes = given({{"state", node_state(node)},
                                 {"np", std::to_string(node.cores.count)},
                                 {"properties", fmt::to_string(fmt::join(node.properties, ","))},
                                 {"ntype", "cluster"},
                                 {"jobs", fmt::to_string(fmt::join(jobs, ","))},
                                 {"status", fmt::to_string(fmt::join(status, ","))},
                                 {"note", node.mark.note},
                                 {"gpus", gpus > 0 ? std::to_string(gpus) : ""}});
  std::ranges::move(resource_attributes(node), std::back_inserter(attributes));
  return attributes;
}

Json node_json(const NodeStatus& node) {
  Json jobs = Json::array();
  for (const NodeJob& job : node.jobs) jobs.push_back({{"id", job.id}, {"slots", job.cores.size()}});
  Json resources = Json::object();
  for (const auto& [name, value] : node.traits) resources[name] = value;
  for (const auto& [name, amount] : node.consumables)
    resources[name] = {{"total", amount}, {"free", amount - node.consumables_in_use[name]}};
  return {{"name", node.name},
          {"state", node_state(node)},
          {"np", node.cores},
          {"free", node.free},
          {"properties", node.properties},
          {"memory", node.memory},
          {"contexts", node.contexts},
          {"free_contexts", node.free_contexts},
          {"resources", resources},
          {"jobs", jobs},
          {"note", text_or_null(node.mark.note)}};
}

// Whether the node is in the state that follows -l. Returns nothing if the word is not such a state.
std::optional<bool> is_in_state(const NodeStatus& node, std::string_view state) {
  if (state == "all") return true;
  if (state == "up") return !node.mark.offline && !node.down;
  if (state == "down") return node.down;
  if (state == "offline") return node.mark.offline || node.down;
  if (state == "free") return node_state(node) == "free";
  if (state == "active" || state == "job-exclusive") return node_state(node).ends_with("job-exclusive");
  if (state == "busy" || state == "unknown") return false;
  return std::nullopt;
}

// Finds nodes by name, or by ":property". It reports a name that matches none, and sets `status` to 1.
std::vector<NodeStatus> named_nodes(const std::vector<NodeStatus>& all, const Arguments& names, int& status) {
  std::vector<NodeStatus> nodes;
  for (const std::string& name : names) {
    const auto has = [&](const std::string& property) {
      return same_ignoring_case(property, name.substr(1));
    };
    const std::size_t before = nodes.size();
    std::ranges::copy_if(all, std::back_inserter(nodes), [&](const NodeStatus& node) {
      return name.starts_with(':') ? std::ranges::any_of(node.properties, has)
                                   : same_ignoring_case(node.name, name);
    });
    if (nodes.size() > before) continue;
    report("pbsnodes", "Unknown node " + quote(name));
    status = 1;
  }
  return nodes;
}

void mark_nodes(JobControlEngine& engine, const std::vector<NodeStatus>& nodes, const CommandLine& line) {
  std::map<std::string, NodeMark> marks;
  for (const NodeStatus& node : nodes) {
    NodeMark& mark = marks[node.name] = node.mark;
    mark.offline = line.has("offline") || (mark.offline && !line.has("clear") && !line.has("reset"));
    if (const auto note = line.value("note")) mark.note = *note == "n" ? "" : *note;
  }
  engine.mark_nodes(marks);
}

void print_nodes(const std::vector<NodeStatus>& nodes, const CommandLine& line) {
  Json list = Json::array();
  std::string xml;
  for (const NodeStatus& node : nodes) {
    if (line.has("json")) {
      list.push_back(node_json(node));
    } else if (line.has("xml")) {
      xml += fmt::format("<Node>{}{}</Node>", xml_elements({{"name", node.name}}),
                         xml_elements(node_attributes(node)));
    } else if (line.has("list") && line.has("notes") && !node.mark.note.empty()) {
      fmt::print("{:20} {:26} {}\n", node.name, node_state(node), node.mark.note);
    } else if (line.has("list")) {
      fmt::print("{:20} {}\n", node.name, node_state(node));
    } else {
      fmt::print("{}\n{}\n", node.name, attribute_lines(node_attributes(node), 5));
    }
  }
  if (line.has("json")) {
    print_json(list);
  } else if (line.has("xml")) {
    fmt::print("<Data>{}</Data>\n", xml);
  }
}

}  // namespace

int pbsnodes(const Arguments& arguments) {
  const Usage usage{
      .synopsis = "pbsnodes [OPTION...] [NODE|:PROPERTY...]",
      .summary = "List nodes with their jobs and free contexts, or take them out of service.",
      .example = "pbsnodes -o -N 'bad disk' n3",
      .options =
          {{"all,a", nullptr, "show all nodes, which is the default"},
           {"list,l", nullptr,
            "list the nodes that are offline or down; add all, up, free or active to list those instead"},
           {"notes,n", nullptr, "with -l, their notes too"},
           {"offline,o", nullptr, "start no more jobs on these nodes"},
           {"clear,c", nullptr, "put them back in service"},
           {"reset,r", nullptr, "another name for the option above"},
           {"note,N", "TEXT", "attach this note to the nodes; the note n removes it"},
           {"xml,x", nullptr, "print XML"},
           json_option},
      .most_operands = any_number};
  CommandLine line = parse(usage, arguments);
  const bool marking = line.has("offline") || line.has("clear") || line.has("reset") || line.has("note");
  if (marking && line.operands.empty())
    throw Error("no node is named.", fmt::format("usage: {}", usage.synopsis));
  std::string state = line.has("list") ? "offline" : "all";
  if (line.has("list") && !line.operands.empty() && is_in_state({}, line.operands.front())) {
    state = line.operands.front();
    line.operands.erase(line.operands.begin());
  }
  const auto engine = open_job_control();
  int status = 0;
  std::vector<NodeStatus> nodes = engine->nodes();
  if (!line.operands.empty()) nodes = named_nodes(nodes, line.operands, status);
  if (marking) {
    mark_nodes(*engine, nodes, line);
  } else {
    std::erase_if(nodes, [&](const NodeStatus& node) { return is_in_state(node, state) != true; });
    print_nodes(nodes, line);
  }
  return status;
}

}  // namespace berth::cli
