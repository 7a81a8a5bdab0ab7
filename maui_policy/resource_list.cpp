#include "maui_policy/resource_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "maui_policy/features.hpp"
#include "maui_policy/resource_value.hpp"
#include "maui_policy/select.hpp"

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

// The resources that -W x= can give too.
constexpr auto extension_names = std::to_array<std::string_view>(
    {"naccesspolicy", "nmatchpolicy", "qos", "gres", "advres", "flags", "signal", "partition", "nodeset"});

// "a:b:c"
std::vector<std::string> parse_names(std::string_view text, std::string_view resource, char separator = ':') {
  constexpr std::size_t most_names = 64;
  std::vector<std::string> names;
  for (const std::string_view name : split(text, separator)) {
    if (!is_name(trim(name)) || names.size() == most_names) {
      throw Error(fmt::format("{} is {}.", resource, quote(text)),
                  fmt::format("Give a name, or up to {} with {} between them.", most_names,
                              separator == ':' ? "colons" : "plus signs"));
    }
    names.emplace_back(trim(name));
  }
  return names;
}

bool asks_for_slots(std::string_view name) {
  return name == "nodes" || name == "procs" || name == "ncpus" || name == "select";
}

// "matlab:2+abaqus"
Consumables parse_generic_resources(std::string_view text, std::string_view what) {
  constexpr std::size_t most_resources = 64;
  const auto items = split(text, '+');
  if (items.size() > most_resources)
    throw Error(fmt::format("{} is past the limit of {} resources.", what, most_resources));
  Consumables resources;
  for (const std::string_view item : items) {
    const auto colon = item.find(':');
    const std::string name = checked_resource_name(trim(item.substr(0, colon)));
    resources.add(name, colon == std::string_view::npos ? 1 : parse_count(item.substr(colon + 1), name));
  }
  return resources;
}

std::string generic_resources_text(const Consumables& resources) {
  std::vector<std::string> items;
  for (const auto& [name, count] : resources)
    items.push_back(count == 1 ? name : fmt::format("{}:{}", name, count));
  return fmt::to_string(fmt::join(items, "+"));
}

void apply_slots(Request& request, const std::string& name, std::string_view value) {
  request.procs.reset();
  request.parts = Request{}.parts;
  request.is_select = name == "select";
  if (name == "select") request.parts = parse_select(value);
  if (name == "nodes") request.parts = parse_parts(value);
  if (name == "ncpus") request.parts.front().ppn = Slots{parse_count(value, name)};
  if (name == "procs") request.procs = Slots{parse_count(value, name)};
}

void apply_mpi(Request& request, std::string_view value) {
  request.mpi = parse_names(value, "mpi");
  if (request.mpi->size() == 1 && same_ignoring_case(request.mpi->front(), "auto")) request.mpi->clear();
}

std::string parse_word(std::string_view text, std::string_view resource) {
  if (!is_name(text)) throw Error(fmt::format("{} is {}.", resource, quote(text)), "Give one name.");
  return std::string(text);
}

// "USR1@120". Moab sends the signal a minute before the end unless it is told otherwise.
EarlySignal parse_early_signal(std::string_view text) {
  const auto at = text.find('@');
  const auto number = signal_number(text.substr(0, at));
  if (number < 1) throw Error(fmt::format("signal is {}.", quote(text)), "Write it like signal=USR1@120.");
  return {number.value(),
          at == std::string_view::npos ? Seconds(60) : parse_duration(text.substr(at + 1), "signal")};
}

// "RESTARTABLE:ADVRES:course". PREEMPTEE offers the job for preemption. The other two permit what berth may
// do to any preemptee, so they change nothing.
void apply_flags(Request& request, std::string_view text) {
  const std::vector<std::string> flags = parse_names(text, "flags");
  request.permissions.clear();
  for (std::size_t index = 0; index < flags.size(); ++index) {
    const std::string flag = upper_case(flags[index]);
    if (flag == "ADVRES" && index + 1 < flags.size()) {
      request.reservation = flags[++index];
    } else if (flag == "PREEMPTEE" || flag == "RESTARTABLE" || flag == "SUSPENDABLE") {
      request.permissions += (request.permissions.empty() ? "" : ":") + flag;
    } else {
      throw Error(fmt::format("the flag {} is not supported.", quote(flags[index])),
                  "Use ADVRES:NAME, PREEMPTEE, RESTARTABLE or SUSPENDABLE.");
    }
  }
}

// Applies a resource that says which hosts will do. Returns false for any other.
bool apply_host_condition(Request& request, const std::string& name, std::string_view value) {
  if (name == "host") {
    request.hosts = parse_names(value, name, '+');
  } else if (name == "arch" || name == "opsys") {
    request.traits[name] = parse_word(value, name);
  } else if (name == "advres") {
    request.reservation = parse_word(value, name);
  } else if (name == "partition") {
    request.partitions = parse_names(value, name);
  } else if (name == "nodeset") {
    request.node_set = parse_node_set(value);
  } else if (name == "feature") {
    nodes_satisfying({}, value);
    request.feature = value;
  } else if (name == "same") {
    request.same = parse_names(value, name);
  } else if (name == "mpi") {
    apply_mpi(request, value);
  } else {
    return false;
  }
  return true;
}

void apply_resource(Request& request, const std::string& name, std::string_view value) {
  if (apply_host_condition(request, name, value)) return;
  if (const auto* const size = std::ranges::find(size_fields, name, &Field<Bytes>::name);
      size != size_fields.end()) {
    request.*size->member = parse_size(value, name);
  } else if (const auto* const time = std::ranges::find(time_fields, name, &Field<Seconds>::name);
             time != time_fields.end()) {
    request.*time->member = parse_duration(value, name);
    if (request.*time->member == Seconds{})
      throw Error(fmt::format("{} is {}.", name, quote(value)), "Give one second or more.");
  } else if (asks_for_slots(name)) {
    apply_slots(request, name, value);
  } else if (name == "place") {
    request.place = parse_place(value);
  } else if (name == "gres" || name == "software") {
    (name == "gres" ? request.gres : request.software) = parse_generic_resources(value, name);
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
  } else if (name == "signal") {
    request.signal = parse_early_signal(value);
  } else if (name == "flags") {
    apply_flags(request, value);
  } else if (name == "qos" && is_name(value)) {
    request.qos = value;
  } else if (name == "ppn") {
    throw Error("ppn is part of nodes=, not a resource of its own.",
                "Join them with a colon: nodes=2:ppn=8.");
  } else {
    throw Error(fmt::format("the resource {} is not supported.", quote(fmt::format("{}={}", name, value))),
                name == "gpus" || name == resource::gpus
                    ? "Ask for GPUs with the cores: nodes=1:ppn=4:gpus=1, or select=1:ncpus=4:ngpus=1."
                    : "`qsub --help` lists the resources.");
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

void check_combination(const Request& request) {
  if (request.place && !request.is_select)
    throw Error("place= needs select=.", "Write it like select=2:ncpus=8,place=scatter.");
  if (request.is_select && request.mem)
    throw Error("select= and mem= together are not supported.",
                "Give the memory of each chunk after a colon: select=2:ncpus=8:mem=4gb.");
  if (request.is_select && request.match)
    throw Error("select= and nmatchpolicy= together are not supported.",
                "For a host for each chunk, add place=scatter.");
}

Request parse_resource_list(std::string_view list) {
  Request request;
  apply_resource_list(request, list);
  check_combination(request);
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
    if (name == "select" || earlier.starts_with("select")) {
      throw Error(fmt::format("{} and {} together are not supported.", quote(earlier), quote(slots_asked_)),
                  "Leave one out. nodes=2:ppn=8 is like select=2:ncpus=8:mpiprocs=8.");
    }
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
    if (std::ranges::count(extension_names, name) == 0 || mark == std::string_view::npos) {
      throw Error(
          fmt::format("the extension {} is not supported.", quote(extension)),
          "Use NACCESSPOLICY, NMATCHPOLICY, QOS, GRES, ADVRES, PARTITION, NODESET, FLAGS or SIGNAL, as in -W "
          "x=NACCESSPOLICY:SINGLEJOB.");
    }
    resources.push_back(fmt::format("{}={}", name, extension.substr(mark + 1)));
  }
  return resources;
}

TorqueRequest for_torque(Request request) {
  if (!request.same.empty() || request.mpi || !request.shares_contexts)
    throw Error("same, mpi and sharedcontexts are not supported by Torque.");
  if (request.is_select) throw Error("select= is not supported by Torque.", "Use nodes=N:ppn=M.");
  const auto match = std::exchange(request.match, std::nullopt);
  const std::string list = to_resource_list(request);
  const auto resources = split(list, ',');
  return {{resources.begin(), resources.end()}, match ? "NMATCHPOLICY:" + upper_case(to_string(*match)) : ""};
}

std::string to_resource_list(const Request& request) {
  std::string list = request.procs       ? short_form(request)
                     : request.is_select ? "select=" + select_text(request.parts)
                                         : "nodes=" + to_string(request.parts);
  const auto add = [&](std::string_view name, const auto& value) {
    list += fmt::format(",{}={}", name, value);
  };
  if (request.place) add("place", to_string(*request.place));
  if (!request.gres.empty()) add("gres", generic_resources_text(request.gres));
  if (!request.software.empty()) add("software", generic_resources_text(request.software));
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
  if (!request.hosts.empty()) add("host", fmt::to_string(fmt::join(request.hosts, "+")));
  for (const auto& [name, value] : request.traits) add(name, value);
  if (!request.reservation.empty()) add("advres", request.reservation);
  if (!request.partitions.empty()) add("partition", fmt::to_string(fmt::join(request.partitions, ":")));
  if (request.node_set) add("nodeset", to_string(*request.node_set));
  if (!request.permissions.empty()) add("flags", request.permissions);
  if (const auto& signal = request.signal)
    add("signal", fmt::format("{}@{}", signal->number, signal->before_end.count()));
  return list;
}

}  // namespace berth
