#pragma once

// NODEALLOCATIONPOLICY PRIORITY, under which a job takes the nodes on which a formula has its highest value.

#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/enum_array.hpp"

namespace berth {

struct Load;
struct Node;

// In Maui's names, A means available and C means configured.
enum class NodeTerm { available_procs, procs, available_memory, memory, load, jobs, priority, speed };
inline constexpr std::size_t node_term_count = 8;

// PRIORITYF: the weight of each term.
using NodeFormula = EnumArray<NodeTerm, double, node_term_count>;

struct ParsedNodeFormula {
  NodeFormula weights;
  // Maui's terms for which berth has no value, such as ADISK. They count as 0.
  std::vector<std::string> unsupported;
};

// Reads a sum such as "APROCS - 2 * LOAD". It throws if the text is not one.
ParsedNodeFormula parse_node_formula(std::string_view text);

// The value of the node's formula while `load` is on it. Without a formula, that is the node's PRIORITY.
double node_priority(const Node& node, const Load& load);

}  // namespace berth
