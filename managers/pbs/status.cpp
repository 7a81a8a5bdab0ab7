#include "managers/pbs/status.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "managers/pbs/library.hpp"

namespace berth::pbs {
namespace {

// The layout of the library's batch_status.
struct StatusLink {
  StatusLink* next;
  const char* name;
  AttributeLink* attributes;
  const char* text;
};

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

const std::string& Status::operator[](std::string_view attribute) const {
  static const std::string absent;
  const auto found = attributes.find(attribute);
  return found != attributes.end() ? found->second : absent;
}

bool Status::is_true(std::string_view attribute) const {
  return same_ignoring_case((*this)[attribute], "true");
}

std::vector<Status> take_status_list(const SiteFile& site, void* list) {
  std::vector<Status> all;
  for (const auto* link = static_cast<StatusLink*>(list); link != nullptr; link = link->next) {
    Attributes& attributes = all.emplace_back(Status{text_of(link->name)}).attributes;
    for (const AttributeLink* each = link->attributes; each != nullptr; each = each->next) {
      const std::string resource = text_of(each->resource);
      attributes[text_of(each->name) + (resource.empty() ? "" : "." + resource)] = text_of(each->value);
    }
  }
  function<void(void*)>(site, "pbs_statfree")(list);
  return all;
}

std::set<std::string> jobs_of_mom(const SiteFile& site) {
  std::set<std::string> ids;
  for (const auto& entry : std::filesystem::directory_iterator(site.pbs_home() / "mom_priv/jobs")) {
    if (entry.path().extension() != ".JB") continue;
    std::string id = entry.path().stem();
    // Torque writes the id 12[3] as 12-3 here.
    if (const auto dash = id.find('-'); dash < id.find('.'))
      id.replace(dash, 1, "[").insert(std::min(id.find('.'), id.size()), "]");
    ids.insert(id);
  }
  return ids;
}

}  // namespace berth::pbs
