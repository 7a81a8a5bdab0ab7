#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace berth::cli {

// One directive of qmgr, such as "set queue short,long max_running = 4, enabled = true".
struct QmgrDirective {
  enum class Command { create, remove, set, unset, list, print, quit };
  enum class Object { server, queue, node };
  struct Attribute {
    std::string name;
    // "=", "+=" or "-=", or empty if the directive only names the attribute.
    std::string operation;
    std::string value;

    bool operator==(const Attribute&) const = default;
  };

  Command command = Command::list;
  Object object = Object::server;
  // If this is empty, the directive is for the server, or for all queues or nodes.
  std::vector<std::string> names;
  std::vector<Attribute> attributes;
};

// Reads one line, whose directives have semicolons between them. As in Torque, a command or an object may be
// cut short, so "p s" is "print server".
std::vector<QmgrDirective> parse_qmgr_line(std::string_view line);

}  // namespace berth::cli
