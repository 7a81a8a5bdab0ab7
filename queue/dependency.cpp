#include "queue/dependency.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"
#include "maui_policy/request.hpp"
#include "queue/pbs_error.hpp"

namespace berth {
namespace {

// What follows "after" or "before", in the order of Event.
constexpr std::array<std::string_view, 4> event_names = {"", "ok", "notok", "any"};

// "12[][5].server" stands for any five members of the array 12.
Dependency parse_target(Dependency::Event event, std::string_view text) {
  Dependency dependency{event, std::string(trim(text))};
  const auto array = dependency.target.find("[]");
  const auto open = array == std::string::npos ? array : dependency.target.find('[', array + 2);
  if (const auto close = dependency.target.find(']', open); close != std::string::npos) {
    dependency.count =
        parse_count(dependency.target.substr(open + 1, close - open - 1), "the count in a dependency");
    dependency.target.erase(open, close - open + 1);
  }
  return dependency;
}

}  // namespace

DependList parse_depend_list(std::string_view text) {
  DependList list;
  if (text.empty()) return list;
  for (const std::string_view clause : split(text, ',')) {
    const auto fields = split(clause, ':');
    const std::string type = lower_case(trim(fields.front()));
    if (type == "on" && fields.size() == 2) {
      list.announced = parse_count(fields.back(), "the count after on:");
      continue;
    }
    std::string_view name = type;
    const bool is_after = name.starts_with("after");
    const bool has_side = is_after || name.starts_with("before");
    if (has_side) name.remove_prefix(is_after ? 5 : 6);
    if (is_after && name.ends_with("array")) name.remove_suffix(5);
    const auto event = find_enum<Dependency::Event>(event_names, name == "start" ? "" : name);
    if (!has_side || !event || fields.size() < 2) {
      throw PbsError(PbsCode::bad_dependency,
                     fmt::format("the dependency {} is not supported.", quote(clause)),
                     "Write it like afterok:12:13. The types are after, afterok, afternotok and afterany, "
                     "the same with\n"
                     "array behind them or with before for after, and on:COUNT.");
    }
    for (const std::string_view target : std::span(fields).subspan(1))
      (is_after ? list.after : list.before).push_back(parse_target(*event, target));
  }
  return list;
}

std::string to_string(const Dependency& dependency) {
  const std::string_view event = event_names.at(static_cast<std::size_t>(dependency.event));
  const auto array = dependency.target.find("[]");
  if (array == std::string::npos) return fmt::format("after{}:{}", event, dependency.target);
  std::string target = dependency.target;
  if (dependency.count) target.insert(array + 2, fmt::format("[{}]", *dependency.count));
  return fmt::format("after{}array:{}", event.empty() ? "start" : event, target);
}

Fulfilment fulfilment(const Dependency& dependency, const Progress& target) {
  const std::int64_t failed = target.ended - target.succeeded;
  // For each event, how many jobs have reached it, and how many no longer can.
  const std::array<std::pair<std::int64_t, std::int64_t>, 4> counts = {{{target.started, target.deleted},
                                                                        {target.succeeded, failed},
                                                                        {failed, target.succeeded},
                                                                        {target.ended, 0}}};
  const auto [there, lost] = counts.at(static_cast<std::size_t>(dependency.event));
  const std::int64_t needed = dependency.count.value_or(target.total);
  return there >= needed                ? Fulfilment::met
         : target.total - lost < needed ? Fulfilment::impossible
                                        : Fulfilment::pending;
}

}  // namespace berth
