#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>

#include "base/environment.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/admin/qmgr_directive.hpp"
#include "cli/common/command_line.hpp"
#include "cli/common/commands.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

using Verb = QmgrDirective::Command;
using QmgrObject = QmgrDirective::Object;

constexpr auto object_titles = std::to_array<std::string_view>({"Server", "Queue", "Node"});

std::string_view title_of(QmgrObject object) { return object_titles.at(static_cast<std::size_t>(object)); }

// Carries out directives on the embedded queue.
class QueueManager {
 public:
  explicit QueueManager(bool as_json) : as_json_(as_json) {}

  void perform(const QmgrDirective& directive) {
    if (directive.command == Verb::list || directive.command == Verb::print) return show(directive);
    if (directive.object != QmgrObject::server && directive.names.empty())
      throw Error("the directive names no queue or node.", "Write it like: set queue batch max_running = 4");
    const bool changes_attributes = directive.command == Verb::set || directive.command == Verb::unset;
    if (!changes_attributes && directive.object != QmgrObject::queue)
      throw Error("only a queue can be created or deleted.",
                  "For nodes, change the nodes file and run `berth reload`.");
    if (changes_attributes && directive.attributes.empty()) throw Error("the directive names no attribute.");
    if (directive.object == QmgrObject::node) return change_nodes(directive);
    std::vector<AttributeChange> changes;
    for (const torque::Status& object :
         directive.command == Verb::create ? new_queues(directive) : objects_of(directive))
      add_changes(changes, directive, object);
    engine_->change_attributes(changes);
  }

 private:
  static std::vector<torque::Status> new_queues(const QmgrDirective& directive) {
    std::vector<torque::Status> queues;
    queues.reserve(directive.names.size());
    for (const std::string& name : directive.names) queues.push_back({name});
    return queues;
  }

  // Applies "+=" or "-=" to a number, or to a list with commas.
  static std::string new_value(const QmgrDirective::Attribute& attribute, const std::string& old) {
    if (attribute.operation.empty())
      throw Error(fmt::format("{} has no value.", quote(attribute.name)), "Write NAME = VALUE.");
    if (attribute.operation == "=") return attribute.value;
    const bool adds = attribute.operation == "+=";
    if (const auto amount = parse_integer(attribute.value); amount && (old.empty() || parse_integer(old)))
      return fmt::to_string(__int128_t{parse_integer(old).value_or(0)} +
                            (adds ? 1 : -1) * __int128_t{*amount});
    std::vector<std::string_view> items = split(old, ',');
    std::erase_if(items, [&](std::string_view item) { return item.empty() || item == attribute.value; });
    if (adds) items.emplace_back(attribute.value);
    return fmt::to_string(fmt::join(items, ","));
  }

  static void add_changes(std::vector<AttributeChange>& changes, const QmgrDirective& directive,
                          const torque::Status& object) {
    using Operation = AttributeChange::Operation;
    const std::string queue = directive.object == QmgrObject::queue ? object.name : "";
    if (directive.command == Verb::create) changes.push_back({Operation::create, queue});
    if (directive.command == Verb::remove) changes.push_back({Operation::remove, queue});
    for (const QmgrDirective::Attribute& attribute : directive.attributes) {
      changes.push_back(directive.command == Verb::unset
                            ? AttributeChange{Operation::unset, queue, attribute.name}
                            : AttributeChange{Operation::set, queue, attribute.name,
                                              new_value(attribute, object[attribute.name])});
    }
  }

  void change_nodes(const QmgrDirective& directive) {
    std::map<std::string, NodeMark> marks;
    for (const torque::Status& node : objects_of(directive)) {
      NodeMark& mark = marks[node.name] = {node["state"] == "offline", node["note"]};
      for (const auto& [name, operation, value] : directive.attributes) {
        const bool is_unset = directive.command == Verb::unset;
        if (same_ignoring_case(name, "note")) {
          mark.note = is_unset ? "" : value;
        } else if (same_ignoring_case(name, "state") && (value == "offline" || value == "free")) {
          mark.offline = value == "offline" && operation != "-=";
        } else {
          throw Error(fmt::format("a change of a node's {} is not supported.", quote(name)),
                      "qmgr sets its note, and its state to offline or free. The rest is in the nodes file.");
        }
      }
    }
    engine_->mark_nodes(marks);
  }

  std::vector<torque::Status> all_objects(QmgrObject object) {
    std::vector<torque::Status> all;
    if (object == QmgrObject::node) {
      for (const NodeStatus& node : engine_->nodes()) {
        torque::Attributes& own = all.emplace_back(torque::Status{node.name}).attributes;
        own = {{"state", node.mark.offline ? "offline" : "free"},
               {"np", std::to_string(node.cores.count)},
               {"properties", fmt::to_string(fmt::join(node.properties, ","))},
               {"note", node.mark.note}};
        std::erase_if(own, [](const auto& attribute) { return attribute.second.empty(); });
      }
      return all;
    }
    ServerAttributes set = engine_->attributes();
    if (object == QmgrObject::server) {
      set.server.insert({{"scheduling", "True"}, {"default_queue", set.default_queue()}});
      return {{host_name(), set.server}};
    }
    for (const QueueStatus& queue : engine_->queues()) {
      set.queues[queue.name].insert({{"queue_type", "Execution"}, {"enabled", "True"}, {"started", "True"}});
      all.push_back({queue.name, set.queues[queue.name]});
    }
    return all;
  }

  std::vector<torque::Status> objects_of(const QmgrDirective& directive) {
    std::vector<torque::Status> all = all_objects(directive.object);
    if (directive.names.empty()) return all;
    std::vector<torque::Status> named;
    for (const std::string& name : directive.names) {
      const auto found = std::ranges::find(all, name, &torque::Status::name);
      if (found == all.end() && directive.object == QmgrObject::queue)
        throw PbsError(PbsCode::unknown_queue, "Unknown queue " + quote(name));
      if (found == all.end()) throw PbsError(PbsCode::unknown_node, "Unknown node " + quote(name));
      named.push_back(*found);
    }
    return named;
  }

  void show(const QmgrDirective& directive) {
    const bool as_directives = directive.command == Verb::print && !as_json_;
    // As in Torque, the directives for a whole server begin with those for its queues.
    if (as_directives && directive.object == QmgrObject::server && directive.attributes.empty())
      show({Verb::print, QmgrObject::queue});
    Json list = Json::array();
    for (torque::Status& object : objects_of(directive)) {
      std::erase_if(object.attributes, [&](const auto& own) {
        return !directive.attributes.empty() &&
               std::ranges::none_of(directive.attributes, [&](const auto& wanted) {
                 return same_ignoring_case(wanted.name, own.first) ||
                        own.first.starts_with(wanted.name + ".");
               });
      });
      if (as_json_) {
        list.push_back({{"name", object.name}, {"attributes", object.attributes}});
      } else if (as_directives) {
        print_directives(directive.object, object);
      } else {
        fmt::print("{} {}\n", title_of(directive.object), object.name);
        for (const auto& [name, value] : object.attributes) fmt::print("\t{} = {}\n", name, printable(value));
        fmt::print("\n");
      }
    }
    if (as_json_) print_json(list);
  }

  static void print_directives(QmgrObject kind, const torque::Status& object) {
    const std::string subject =
        kind == QmgrObject::server ? "server" : lower_case(title_of(kind)) + " " + object.name;
    if (kind == QmgrObject::server) {
      fmt::print("#\n# Set server attributes.\n#\n");
    } else {
      fmt::print("#\n# Create and define {0}\n#\ncreate {0}\n", subject);
    }
    for (const auto& [name, value] : object.attributes) {
      const char* const mark = value.empty() || value.find_first_of(" ,;#'") != std::string::npos ? "\"" : "";
      fmt::print("set {0} {1} = {3}{2}{3}\n", subject, name, printable(value), mark);
    }
  }

  bool as_json_;
  std::unique_ptr<EmbeddedEngine> engine_ =
      open_embedded_engine({"qmgr", "Use Torque's own.", "Use scontrol and sacctmgr."});
};

// Returns false if the line has told qmgr to quit.
bool perform_line(QueueManager& manager, std::string_view line) {
  return std::ranges::all_of(parse_qmgr_line(line), [&](const QmgrDirective& directive) {
    if (directive.command != Verb::quit) manager.perform(directive);
    return directive.command != Verb::quit;
  });
}

int perform_input(QueueManager& manager, const CommandLine& options) {
  int status = 0;
  const bool prompts = ::isatty(STDIN_FILENO) == 1;
  std::string line;
  for (std::size_t number = 1;; ++number) {
    if (prompts) std::cout << "Qmgr: " << std::flush;
    if (!std::getline(std::cin, line)) return status;
    if (options.has("echo")) fmt::print("{}\n", trim(line));
    try {
      // A file whose lines end in a carriage return alone arrives as one line.
      for (const std::string_view part : split(number == 1 ? without_byte_order_mark(line) : line, '\r')) {
        if (!perform_line(manager, part)) return status;
      }
    } catch (const Error& fault) {
      report("qmgr", prompts ? fault.what() : located({"stdin", number}, fault.what()));
      status = 1;
      if (options.has("abort")) return status;
    }
  }
}

}  // namespace

int qmgr(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "qmgr [-a] [-e] [-c DIRECTIVE]",
       .summary = "Show or change the embedded queue's server, queues and nodes. Without -c, it reads "
                  "directives from stdin.\n"
                  "A directive is: list|print|set|unset|create|delete server|queue|node [NAME,...] "
                  "[ATTRIBUTE = VALUE, ...]\n"
                  "  server:          scheduling, default_queue\n"
                  "  queue:           queue_type, enabled, started, Priority, acl_hosts, "
                  "resources_max.nodect and .ncpus\n"
                  "  server or queue: max_running, max_user_run, max_group_run, resources_max.walltime,\n"
                  "                   resources_default.walltime and .neednodes\n"
                  "  node:            state (offline or free), note",
       .example = "qmgr -c 'p s'",
       .options = {{"command,c", "DIRECTIVE", "carry out this, and exit"},
                   {"abort,a", nullptr, "stop at the first fault"},
                   {"echo,e", nullptr, "print each line that is read"},
                   json_option}},
      arguments);
  QueueManager manager(line.has("json"));
  if (!line.has("command")) return perform_input(manager, line);
  perform_line(manager, line.required("command"));
  return 0;
}

}  // namespace berth::cli
