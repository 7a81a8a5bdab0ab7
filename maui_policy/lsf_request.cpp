#include "maui_policy/lsf_request.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "maui_policy/features.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth {
namespace {

void apply_span(Request& request, Slots slots, std::string_view span) {
  const auto [name, value] = split_assignment(span);
  const bool one_host = same_ignoring_case(name, "hosts") && value == "1";
  if (!one_host && !(same_ignoring_case(name, "ptile") && parse_integer(value.value_or("")))) {
    throw Error(fmt::format("the span {} is not supported.", quote(span)),
                "Use span[ptile=N] or span[hosts=1].");
  }
  const Slots each = one_host ? slots : std::min(slots, Slots{parse_count(*value, "ptile")});
  request.parts = {{.count = slots / each, .ppn = each}};
  if (const Slots rest = slots - each * (slots / each); rest > Slots{})
    request.parts.push_back({.ppn = rest});
  request.procs.reset();
  request.match = MatchPolicy{.exact_node = true};
}

void apply_select(Request& request, std::string_view expression) {
  if (expression.empty()) return;
  nodes_satisfying({}, expression);
  request.feature = request.feature.empty() ? std::string(expression)
                                            : fmt::format("({})&&({})", request.feature, expression);
}

}  // namespace

Request lsf_request(Slots slots, std::string_view requirement) {
  Request request;
  if (slots > Slots{1}) request.procs = slots;
  for (std::string_view rest = trim(requirement); !rest.empty();) {
    const auto open = rest.find('[');
    const auto close = rest.find(']');
    if (open == std::string_view::npos) {
      apply_select(request, rest);
      break;
    }
    if (close == std::string_view::npos || close < open)
      throw Error(fmt::format("the brackets in {} do not match.", quote(requirement)));
    // LSF lets the word "select" and its brackets be left out, so text before a section's name is a
    // selection.
    const std::string_view head = trim(rest.substr(0, open));
    const std::size_t name_start = head.find_last_of(" \t") + 1;
    apply_select(request, trim(head.substr(0, name_start)));
    const std::string section = lower_case(head.substr(name_start));
    const std::string_view content = trim(rest.substr(open + 1, close - open - 1));
    if (section == "select") {
      apply_select(request, content);
    } else if (section == "span") {
      apply_span(request, slots, content);
    } else if (section == "same" && content.find(',') == std::string_view::npos) {
      const auto names = parse_resource_list(fmt::format("same={}", content)).same;
      request.same.insert(request.same.end(), names.begin(), names.end());
    } else {
      throw Error(
          fmt::format("the requirement {} is not supported.", quote(fmt::format("{}[{}]", section, content))),
          "Use select[], span[] and same[].");
    }
    rest = trim(rest.substr(close + 1));
  }
  return request;
}

}  // namespace berth
