#include "maui_policy/resource_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "maui_policy/features.hpp"

namespace berth {
namespace {

constexpr std::size_t longest_list = mebibytes(1);

template <class Value>
struct Field {
  std::string_view name;
  std::optional<Value> Request::*member;
};
constexpr std::array<Field<Bytes>, 5> size_fields = {{{"mem", &Request::mem},
                                                      {"pmem", &Request::pmem},
                                                      {"vmem", &Request::vmem},
                                                      {"pvmem", &Request::pvmem},
                                                      {"file", &Request::file}}};
constexpr std::array<Field<Seconds>, 3> time_fields = {
    {{"walltime", &Request::walltime}, {"cput", &Request::cput}, {"pcput", &Request::pcput}}};

// "a:b:c"
std::vector<std::string> parse_names(std::string_view text, std::string_view resource) {
  constexpr std::size_t most_names = 64;
  std::vector<std::string> names;
  for (const std::string_view name : split(text, ':')) {
    if (!is_name(trim(name)) || names.size() == most_names) {
      throw Error(fmt::format("{} is {}.", resource, quote(text)),
                  fmt::format("Give a name, or up to {} with colons between them.", most_names));
    }
    names.emplace_back(trim(name));
  }
  return names;
}

bool asks_for_slots(std::string_view name) { return name == "nodes" || name == "procs" || name == "ncpus"; }

void apply_mpi(Request& request, std::string_view value) {
  request.mpi = parse_names(value, "mpi");
  if (request.mpi->size() == 1 && same_ignoring_case(request.mpi->front(), "auto")) request.mpi->clear();
}

void apply_resource(Request& request, const std::string& name, std::string_view value) {
  if (const auto* const size = std::ranges::find(size_fields, name, &Field<Bytes>::name);
      size != size_fields.end()) {
    request.*size->member = parse_size(value, name);
  } else if (const auto* const time = std::ranges::find(time_fields, name, &Field<Seconds>::name);
             time != time_fields.end()) {
    request.*time->member = parse_duration(value, name);
    if (request.*time->member == Seconds{})
      throw Error(fmt::format("{} is {}.", name, quote(value)), "Give one second or more.");
  } else if (name == "nodes" || name == "ncpus") {
    request.parts = name == "nodes" ? parse_parts(value)
                                    : std::vector{RequestPart{.ppn = Slots{parse_count(value, name)}}};
    request.procs.reset();
  } else if (name == "procs") {
    request.procs = Slots{parse_count(value, name)};
    request.parts = Request{}.parts;
  } else if (name == "nmatchpolicy") {
    request.match = parse_match_policy(value);
  } else if (name == "naccesspolicy") {
    const auto access = parse_access(value);
    if (!access)
      throw Error(fmt::format("naccesspolicy {} is not supported.", quote(value)),
                  "Use shared, singleuser or singlejob.");
    request.access = *access;
  } else if (name == "sharedcontexts" &&
             (same_ignoring_case(value, "yes") || same_ignoring_case(value, "no"))) {
    request.shares_contexts = same_ignoring_case(value, "yes");
  } else if (name == "feature") {
    nodes_satisfying({}, value);
    request.feature = value;
  } else if (name == "same") {
    request.same = parse_names(value, name);
  } else if (name == "mpi") {
    apply_mpi(request, value);
  } else if (name == "qos" && is_name(value)) {
    request.qos = value;
  } else if (name == "ppn") {
    throw Error("ppn is part of nodes=, not a resource of its own.",
                "Join them with a colon: nodes=2:ppn=8.");
  } else {
    throw Error(fmt::format("the resource {} is not supported.", quote(fmt::format("{}={}", name, value))),
                "`qsub --help` lists the resources.");
  }
}

}  // namespace

void apply_resource_list(Request& request, std::string_view list) {
  if (list.size() > longest_list) throw Error("the request is larger than the limit of 1 MiB.");
  std::set<std::string> size_resources;
  for (const std::string_view item : split(list, ',')) {
    const auto [written_name, value] = split_assignment(item);
    const std::string name = lower_case(written_name);
    if (!value) {
      throw Error(fmt::format("{} is not of the form resource=value.", quote(item)),
                  "Write it like nodes=2:ppn=8,walltime=1:00:00.");
    }
    apply_resource(request, name, *value);
    if (asks_for_slots(name)) size_resources.insert(name + "=");
  }
  if (size_resources.size() > 1)
    throw Error(fmt::format("{} together are not supported.", fmt::join(size_resources, " and ")),
                "Ask for one of them.");
}

Request parse_resource_list(std::string_view list) {
  Request request;
  apply_resource_list(request, list);
  return request;
}

std::string ResourceOptions::add(std::string_view list) {
  apply_resource_list(request_, list);
  std::string notice;
  for (const std::string_view item : split(list, ',')) {
    const auto [written_name, value] = split_assignment(item);
    const std::string name = lower_case(written_name);
    if (!asks_for_slots(name)) continue;
    const std::string earlier = std::exchange(slots_asked_, fmt::format("{}={}", name, value.value()));
    if (earlier.empty() || earlier.starts_with(name)) continue;
    if (name == "ncpus" || earlier.starts_with("ncpus")) {
      throw Error(fmt::format("{} and {} together are not supported.", quote(earlier), quote(slots_asked_)),
                  "Leave one out. ncpus=N is the same as nodes=1:ppn=N.");
    }
    notice = fmt::format("{} replaces {}.", quote(slots_asked_), quote(earlier));
  }
  return notice;
}

std::vector<std::string> extension_resources(std::string_view extensions) {
  std::vector<std::string> resources;
  for (const std::string_view extension : split(extensions, ';')) {
    const auto mark = extension.find_first_of(":=");
    const std::string name = lower_case(trim(extension.substr(0, mark)));
    if ((name != "naccesspolicy" && name != "nmatchpolicy" && name != "qos") ||
        mark == std::string_view::npos) {
      throw Error(fmt::format("the extension {} is not supported.", quote(extension)),
                  "Use NACCESSPOLICY, NMATCHPOLICY or QOS, as in -W x=NACCESSPOLICY:SINGLEJOB.");
    }
    resources.push_back(fmt::format("{}={}", name, extension.substr(mark + 1)));
  }
  return resources;
}

TorqueRequest for_torque(Request request) {
  if (!request.same.empty() || request.mpi || !request.shares_contexts)
    throw Error("same, mpi and sharedcontexts are not supported by Torque.");
  const auto match = std::exchange(request.match, std::nullopt);
  const std::string list = to_resource_list(request);
  const auto resources = split(list, ',');
  return {{resources.begin(), resources.end()}, match ? "NMATCHPOLICY:" + upper_case(to_string(*match)) : ""};
}

std::string to_resource_list(const Request& request) {
  std::string list = request.procs ? short_form(request) : "nodes=" + to_string(request.parts);
  const auto add = [&](std::string_view name, const auto& value) {
    list += fmt::format(",{}={}", name, value);
  };
  if (request.match) add("nmatchpolicy", to_string(*request.match));
  if (request.access != Access::shared) add("naccesspolicy", lower_case(to_string(request.access)));
  for (const auto& [name, member] : time_fields) {
    if (request.*member) add(name, clock_text(*(request.*member)));
  }
  for (const auto& [name, member] : size_fields) {
    if (request.*member) add(name, size_text(*(request.*member)));
  }
  if (!request.shares_contexts) add("sharedcontexts", "no");
  if (!request.feature.empty()) add("feature", request.feature);
  if (!request.same.empty()) add("same", fmt::to_string(fmt::join(request.same, ":")));
  if (request.mpi) add("mpi", request.mpi->empty() ? "auto" : fmt::to_string(fmt::join(*request.mpi, ":")));
  if (!request.qos.empty()) add("qos", request.qos);
  return list;
}

}  // namespace berth
