#include "maui_policy/config/nodes_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/host_pattern.hpp"
#include "base/text.hpp"
#include "maui_policy/resource_value.hpp"

namespace berth {
namespace {

constexpr std::string_view line_form = "A line reads: NAME np=CORES PROPERTY...";
constexpr std::size_t most_properties = 1'000'000;

// Torque's other node attributes. None of them affects a request that berth accepts.
constexpr std::array<std::string_view, 8> idle_attributes = {
    "mics", "num_node_boards", "numa_board_str", "mom_service_port", "mom_manager_port", "ttl",
    "acl",  "requestid"};

// These would be taken for resources of the site's own, when they are surely meant as np or mem.
constexpr auto mistaken_attributes = std::to_array<std::string_view>(
    {"ppn", "ncpus", "cpus", "cores", "procs", "slots", "memory", "mpiprocs", "ompthreads", "host", "vnode"});
constexpr std::int64_t most_gpus = 1024;

// Torque takes one range in a name, with both of its bounds: "n[01-03]" is n01, n02 and n03.
std::vector<std::string> expand_range(std::string_view name, const SourcePosition& where) {
  const auto open = name.find('[');
  if (open == std::string_view::npos) return {std::string(name)};
  const std::string_view range = name.substr(open, name.find(']', open) - open);
  const bool is_one_range =
      name.rfind('[') == open && split(range, '-').size() == 2 && range.find(',') == std::string_view::npos;
  auto names = is_one_range ? expand_host_pattern(name, most_nodes) : std::nullopt;
  if (!names || !is_name(names->front()))
    throw Error(where, fmt::format("{} is not a range of nodes.", quote(name)), "Write it like n[01-16].");
  return std::move(*names);
}

class NodesReader {
 public:
  explicit NodesReader(Findings& findings) : findings_(findings) {}
  void add_line(std::string_view text, const SourcePosition& where) {
    const auto fields = words(text);
    Node node;
    bool cores_stated = false;
    for (std::size_t index = 1; index < fields.size(); ++index) {
      auto [name, value] = split_assignment(fields[index]);
      // Torque takes "np= 8" too.
      if (value && value->empty() && index + 1 < fields.size()) value = fields[++index];
      if (!value) {
        add_property(node, name, where);
      } else if (same_ignoring_case(name, "np")) {
        if (std::exchange(cores_stated, true)) throw Error(where, "np is given twice.", line_form);
        node.cores = parse_cores(*value, where);
      } else if (same_ignoring_case(name, "mem")) {
        node.memory = at_position(where, [&, size = *value] { return parse_size(size, "mem"); });
      } else if (same_ignoring_case(name, "properties")) {
        for (const std::string_view property : split(*value, ',')) add_property(node, property, where);
      } else {
        add_attribute(node, lower_case(name), *value, where);
      }
    }
    for (std::string& name : expand_range(fields.front(), where)) {
      node.name = std::move(name);
      add_node(node, where);
    }
  }

  // A resource is an amount only if it is one on every node that has it, so "phase=8" beside "phase=8b" is a
  // string.
  Cluster finish() {
    for (Node& node : cluster_) {
      for (const auto& [name, value] : node.traits) {
        if (!strings_.contains(name)) node.consumables.set(name, parse_amount(value).value().count);
      }
    }
    return std::move(cluster_);
  }

 private:
  static Slots parse_cores(std::string_view value, const SourcePosition& where) {
    const auto cores = parse_integer(value);
    if (!cores || *cores < 1 || *cores > most_slots_per_node.count) {
      throw Error(where, fmt::format("np is {}.", quote(value)),
                  fmt::format("Give the node's cores as a number from 1 to {}.", most_slots_per_node));
    }
    return {*cores};
  }

  static void add_property(Node& node, std::string_view name, const SourcePosition& where) {
    if (same_ignoring_case(name, "np"))
      throw Error(where, "np needs its \"=\", with no blank before it.", line_form);
    if (!is_name(name) || parse_integer(name)) {
      throw Error(where, fmt::format("{} is not a property name.", quote(name)), line_form);
    }
    node.properties.emplace_back(name);
  }

  void add_attribute(Node& node, const std::string& name, std::string_view value,
                     const SourcePosition& where) {
    if (std::ranges::count(idle_attributes, name) > 0)
      return findings_.add(where, name, {Support::unsupported});
    if (name.empty() || std::ranges::count(mistaken_attributes, name) > 0) {
      throw Error(
          where,
          fmt::format("{} is not a node attribute.", quote(name.empty() ? "=" + std::string(value) : name)),
          "Give a node's cores as np=, and its memory as mem=.");
    }
    if (name == "gpus" || name == resource::gpus) {
      const auto count = parse_integer(value);
      if (!count || *count < 0 || *count > most_gpus)
        throw Error(where, fmt::format("{} is {}.", name, quote(value)),
                    fmt::format("Give a number up to {}.", most_gpus));
      return node.consumables.set(resource::gpus, *count);
    }
    at_position(where, [&] {
      if (!std::ranges::all_of(split(value, ','), is_name))
        throw Error(fmt::format("{} is {}.", printable(name), quote(value)),
                    "Give a number, a size, or words with commas between them.");
      if (!node.traits.emplace(checked_resource_name(name), value).second)
        throw Error(fmt::format("{} is given twice.", name), line_form);
      if (!parse_amount(value)) strings_.insert(name);
    });
  }

  void add_node(const Node& node, const SourcePosition& where) {
    if (!is_name(node.name) || parse_integer(node.name)) {
      throw Error(where, fmt::format("{} is not a host name.", quote(node.name)), line_form);
    }
    properties_ += node.properties.size() + node.traits.size();
    if (cluster_.size() == most_nodes || properties_ > most_properties) {
      throw Error(where, fmt::format("the cluster is past the limit of {} nodes with {} properties in all.",
                                     most_nodes, most_properties));
    }
    const auto [first, is_new] = line_of_.emplace(lower_case(node.name), where.line);
    if (!is_new) {
      throw Error(where, fmt::format("node {} is also on line {}.", node.name, first->second),
                  "Give each node one line, with its cores as np=.");
    }
    cluster_.push_back(node);
  }

  Findings& findings_;
  Cluster cluster_;
  std::unordered_map<std::string, std::size_t> line_of_;
  // The site's resources that some node gives a value that is no amount.
  std::set<std::string> strings_;
  std::size_t properties_ = 0;
};

}  // namespace

Cluster parse_nodes_file(std::string_view text, const std::string& file, Findings& findings) {
  NodesReader reader(findings);
  for (const Line& line : content_lines(text)) reader.add_line(line.text, {file, line.number});
  Cluster nodes = reader.finish();
  if (nodes.empty()) throw Error(fmt::format("{} lists no nodes.", file), line_form);
  return nodes;
}

}  // namespace berth
