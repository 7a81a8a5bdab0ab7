#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/arguments.hpp"
#include "base/json.hpp"

// Starts many nodes by ssh as a tree, so that no machine makes more than a few calls. A node that has
// children is a relay. It gets the list of its subtree on its standard input, after its own secret. Once
// mpirun has let it in, it calls its children. Every node then connects straight to mpirun.
namespace berth::launch {

struct SshNode {
  std::string name;
  std::string secret;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SshNode, name, secret)

// The nodes that one machine is to start, by itself or through relays.
struct SshTree {
  Arguments ssh;
  // The command that starts a node launcher.
  Arguments launch;
  std::size_t fan_out = 1;
  std::vector<SshNode> nodes;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SshTree, ssh, launch, fan_out, nodes)

struct SshCall {
  // An index into SshTree::nodes.
  std::size_t node;
  Arguments command;
  std::string input;
};

// Returns at most `fan_out` calls, whose subtrees differ in size by at most one node.
std::vector<SshCall> calls_for(const SshTree& tree);

// A line that was written on a node, or by the ssh that starts it.
struct NodeLine {
  std::string_view node;
  std::string_view text;
};
// `line` came from the ssh that was called for `callee`. A relay may have marked it as another node's.
NodeLine attribute_line(std::string_view line, std::string_view callee);

// `berth agent relay`: makes the tree's calls, and passes their lines on to standard error until all have
// ended.
void relay(const SshTree& tree);

}  // namespace berth::launch
