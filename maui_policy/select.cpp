#include "maui_policy/select.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "maui_policy/cluster.hpp"
#include "maui_policy/resource_value.hpp"

namespace berth {
namespace {

constexpr std::string_view select_form = "Write it like select=2:ncpus=8:mpiprocs=8:mem=4gb.";
constexpr std::size_t most_resources_per_chunk = 64;

void set_chunk_resource(RequestPart& part, const std::string& name, std::string_view value) {
  if (name == "ncpus") {
    part.ppn = Slots{parse_count(value, name)};
  } else if (name == resource::ranks) {
    part.mpiprocs = value == "0" ? 0 : parse_count(value, name);
    if (part.mpiprocs > most_slots_per_node.count)
      throw Error(fmt::format("mpiprocs is past the limit of {} ranks on a node.", most_slots_per_node));
  } else if (name == "ompthreads") {
    part.ompthreads = parse_count(value, name);
  } else if (name == resource::memory) {
    part.resources[name] = size_text(parse_size(value, name));
  } else if (name == resource::gpus) {
    if (value != "0") part.resources[name] = std::to_string(parse_count(value, name));
  } else if (name == "ppn" || name == "gpus" || name == "walltime" || name == "place") {
    throw Error(fmt::format("{} does not belong in select=.", name),
                "A chunk has ncpus, mpiprocs and ngpus. Put a comma before walltime= and place=.");
  } else if (!is_name(value)) {
    throw Error(fmt::format("{} in select= is {}.", name, quote(value)), "Give a number, a size or a word.");
  } else if (name == "host" || name == "vnode") {
    part.host = value;
  } else {
    part.resources[name] = value;
  }
}

RequestPart parse_chunk(std::string_view text) {
  RequestPart part;
  std::set<std::string> seen;
  const auto fields = split(text, ':');
  if (fields.size() > most_resources_per_chunk)
    throw Error(fmt::format("a chunk is past the limit of {} resources.", most_resources_per_chunk));
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const auto [written_name, value] = split_assignment(fields[index]);
    if (index == 0 && !value) {
      part.count = parse_count(written_name, "the number of chunks");
      continue;
    }
    if (!value)
      throw Error(fmt::format("{} in select= is not of the form resource=value.", quote(fields[index])),
                  written_name.empty()
                      ? std::string(select_form)
                      : fmt::format("For a property, write {}=true.", printable(written_name)));
    const std::string name = checked_resource_name(written_name);
    if (!seen.insert(name).second)
      throw Error(fmt::format("{} gives {} twice.", quote(text), name), select_form);
    set_chunk_resource(part, name, *value);
  }
  check_size(part, text);
  return part;
}

}  // namespace

std::vector<RequestPart> parse_select(std::string_view text) {
  std::vector<RequestPart> parts;
  for (const std::string_view chunk : split(text, '+')) parts.push_back(parse_chunk(chunk));
  return parts;
}

std::string select_text(const std::vector<RequestPart>& parts) {
  std::string text;
  for (const RequestPart& part : parts) {
    text += fmt::format("{}{}:ncpus={}", text.empty() ? "" : "+", part.count, part.slots_each());
    if (part.mpiprocs) text += fmt::format(":mpiprocs={}", *part.mpiprocs);
    if (part.ompthreads) text += fmt::format(":ompthreads={}", *part.ompthreads);
    for (const auto& [name, value] : part.resources) text += fmt::format(":{}={}", name, value);
    if (!part.host.empty()) text += ":host=" + part.host;
  }
  return text;
}

Place parse_place(std::string_view text) {
  const auto refuse = [&](std::string_view fault) {
    return Error(
        fmt::format("place={} {}.", quote(text), fault),
        "Join with colons: free, pack, scatter or vscatter; excl, exclhost or shared; group=RESOURCE.");
  };
  Place place;
  std::set<std::string_view> kinds;
  for (const std::string_view field : split(text, ':')) {
    const auto [written, value] = split_assignment(field);
    // Only group has a value, so any other word that has one stays whole, and matches nothing below.
    const std::string word = lower_case(same_ignoring_case(written, "group") ? written : trim(field));
    std::string_view kind = "arrangement";
    if (word == "group" && value) {
      kind = "group";
      place.group = checked_resource_name(*value);
    } else if (word == "excl" || word == "exclhost" || word == "shared") {
      kind = "way of sharing";
      place.exclusive = word != "shared";
    } else if (word == "pack") {
      place.arrangement = Place::Arrangement::pack;
    } else if (word == "scatter" || word == "vscatter") {
      // berth has no vnodes within a host, so these two are the same.
      place.arrangement = Place::Arrangement::scatter;
    } else if (word != "free") {
      throw refuse("is not supported");
    }
    if (!kinds.insert(kind).second) throw refuse(fmt::format("has more than one {}", kind));
  }
  return place;
}

std::string to_string(const Place& place) {
  const std::string_view arrangement = place.arrangement == Place::Arrangement::pack      ? "pack"
                                       : place.arrangement == Place::Arrangement::scatter ? "scatter"
                                                                                          : "free";
  return fmt::format("{}{}{}", arrangement, place.exclusive ? ":excl" : "",
                     place.group.empty() ? "" : ":group=" + place.group);
}

}  // namespace berth
