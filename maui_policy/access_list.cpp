#include "maui_policy/access_list.hpp"

#include <optional>

namespace berth {

std::set<std::string> combine(std::span<const AccessList* const> lists) {
  std::set<std::string> any;
  std::optional<std::set<std::string>> common;
  for (const AccessList* const list : lists) {
    if (list->mode == AccessList::Mode::overrides) return list->names;
    if (list->mode == AccessList::Mode::adds) {
      any.insert(list->names.begin(), list->names.end());
    } else if (common) {
      std::erase_if(*common, [&](const std::string& name) { return !list->names.contains(name); });
    } else {
      common = list->names;
    }
  }
  return common.value_or(any);
}

}  // namespace berth
