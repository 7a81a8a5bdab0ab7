#include "maui_policy/features.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/nesting.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

class FeatureReader {
 public:
  FeatureReader(const Cluster& cluster, std::string_view text)
      : cluster_(cluster), text_(text), rest_(text) {}

  NodeSet whole() {
    if (text_.size() > longest) fail(fmt::format("is past the limit of {} characters", longest));
    NodeSet nodes = alternatives(0);
    if (!rest_.empty()) fail(fmt::format("cannot be read from {}", quote(rest_)));
    return nodes;
  }

 private:
  static constexpr std::size_t longest = 1024;

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("the expression {} {}.", quote(text_), cause),
                "Join Boolean resources with &&, || and !, and group them with brackets.");
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  NodeSet alternatives(int depth) {
    NodeSet nodes = conjunction(depth);
    while (take("||") || take("|")) nodes |= conjunction(depth);
    return nodes;
  }

  NodeSet conjunction(int depth) {
    NodeSet nodes = operand(depth);
    while (take("&&") || take("&") || take(":")) nodes &= operand(depth);
    return nodes;
  }

  NodeSet operand(int depth) {
    if (depth > deepest_nesting) fail(fmt::format("is nested past the limit of {}", deepest_nesting));
    if (take("!")) return ~operand(depth + 1);
    if (take("(")) {
      NodeSet nodes = alternatives(depth + 1);
      if (!take(")")) fail("lacks a closing bracket");
      return nodes;
    }
    const std::string_view name = rest_.substr(0, rest_.find_first_of("&|:!()<>= \t"));
    if (!is_name(name)) fail(fmt::format("needs a name at {}", quote(rest_)));
    rest_.remove_prefix(name.size());
    if (take("<") || take(">") || take("=") || take("!="))
      fail(fmt::format("compares {}, which is not supported", name));
    return nodes_with(cluster_, name);
  }

  const Cluster& cluster_;
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

NodeSet nodes_with(const Cluster& cluster, std::string_view property) {
  NodeSet nodes(cluster.size());
  for (NodeIndex node = 0; node < cluster.size(); ++node) nodes[node] = cluster[node].has(property);
  return nodes;
}

NodeSet nodes_satisfying(const Cluster& cluster, std::string_view expression) {
  return FeatureReader(cluster, expression).whole();
}

}  // namespace berth
