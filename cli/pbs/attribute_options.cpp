#include "cli/pbs/attribute_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/common/calendar.hpp"
#include "maui_policy/config/lsf_config.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

// Leaves room in a file name for ".o", the job's number and an index.
constexpr std::size_t longest_name = 230;

std::string checked_name(std::string_view option, const std::string& name) {
  if (name.empty() || name != usable_name(name)) {
    throw Error(fmt::format("{} {} is not a name.", option, quote(name)),
                fmt::format("Use 1 to {} printable characters.", longest_name));
  }
  return name;
}

// Some of the `known` letters, each once. "n" stands for none.
std::string parse_letters(std::string_view option, std::string_view value, std::string_view known) {
  const std::string given = lower_case(value);
  if (given == "n") return "";
  if (given.empty() || given.find_first_not_of(known) != std::string::npos) {
    throw Error(fmt::format("{} {} is not supported.", option, quote(value)),
                fmt::format("Use some of the letters \"{}\", or n for none.", known));
  }
  std::string letters(known);
  std::erase_if(letters, [&](char letter) { return given.find(letter) == std::string::npos; });
  return letters;
}

Join parse_join(std::string_view value) {
  for (const Join join : {Join::none, Join::into_output, Join::into_error}) {
    if (same_ignoring_case(value, to_string(join))) return join;
  }
  throw Error(fmt::format("-j {} is not a way to join the streams.", quote(value)), "Use oe, eo or n.");
}

int parse_user_priority(std::string_view value) {
  const auto user_priority = parse_integer(value.starts_with('+') ? value.substr(1) : value);
  if (!user_priority || *user_priority < -1024 || *user_priority > 1023)
    throw Error(fmt::format("-p {} is not a priority.", quote(value)), "Give a number from -1024 to 1023.");
  return static_cast<int>(*user_priority);
}

mode_t parse_umask(std::string_view value) {
  mode_t mask = 0;
  const auto [end, fault] = std::from_chars(value.begin(), value.end(), mask, 8);
  if (fault != std::errc{} || end != value.end() || mask > 0777)
    throw Error(fmt::format("umask is {}.", quote(value)), "Give it in octal, such as 022.");
  return mask;
}

// NAME=VALUE,... in which a value may hold commas too.
std::vector<std::pair<std::string, std::string>> extended_attributes(std::string_view list) {
  std::vector<std::pair<std::string, std::string>> attributes;
  for (const std::string_view item : split(list, ',')) {
    if (const auto [name, value] = split_assignment(item); value || attributes.empty()) {
      attributes.emplace_back(lower_case(name), value.value_or(""));
    } else {
      attributes.back().second += fmt::format(",{}", item);
    }
  }
  return attributes;
}

// A job waits for all that its -W depend options name. A clause that is repeated counts once.
std::string joined_dependencies(std::string list, std::string_view more) {
  for (const std::string_view clause : split(more, ',')) {
    if (const auto known = split(list, ','); clause.empty() || std::ranges::count(known, clause) > 0)
      continue;
    list += fmt::format("{}{}", list.empty() ? "" : ",", clause);
  }
  return list;
}

}  // namespace

std::vector<Option> attribute_options(std::initializer_list<Option> others) {
  std::vector<Option> options = {
      {"resources,l", "LIST", "resources, with commas between them"},
      {"name,N", "NAME", "the job's name; by default the script's"},
      {"output,o", "PATH", "file or directory for standard output; by default ./NAME.oNUMBER"},
      {"error,e", "PATH", "file or directory for standard error; by default ./NAME.eNUMBER"},
      {"join,j", "oe|eo|n", "send both streams to the output file, or to the error file"},
      {"keep,k", "o|e|oe|n",
       "write these streams in your home directory; add d to write them where -o and -e say"},
      {"after,a", "TIME", "start no sooner than [[[[CC]YY]MM]DD]hhmm[.SS]"},
      {"attributes,W", "LIST",
       "depend=TYPE:JOB, group_list=GROUP, umask=MASK, block=true or x=EXTENSION:VALUE"},
      {"account,A", "NAME", "the account, for priority and limits"},
      {"project,P", "NAME", "the project, which stands for the account if there is none"},
      {"priority,p", "N", "from -1024 to 1023, added to the job's priority"},
      {"rerunnable,r", "y|n", "whether qrerun or preemption may start the job again; by default y"},
      {"mail,m", "POINTS", "send mail if it aborts (a), begins (b), ends (e) or fails (f)"},
      {"mail-to,M", "LIST", "addresses for that mail"},
      {"checkpoint,c", "none", "accepted, but berth takes no checkpoints"}};
  options.insert(options.end(), others);
  return options;
}

std::string parse_holds(std::string_view letters) { return parse_letters("-h", letters, "uos"); }

void check_server(std::string_view server) {
  if (!server.empty() && !is_this_machine(server))
    throw Error(fmt::format("another server, {}, is not supported.", quote(server)),
                "Leave out the @ and its name.");
}

std::string usable_name(std::string_view text) { return printable(text.substr(0, longest_name)); }

AttributeOptions::AttributeOptions(JobAttributes defaults) : attributes_(std::move(defaults)) {}

void AttributeOptions::apply(std::string_view option, const std::string& value) {
  if (option == "resources") add_resources(value);
  if (option == "name") attributes_.name = checked_name("-N", value);
  if (option == "output") attributes_.output_path = local_stream_path("-o", value);
  if (option == "error") attributes_.error_path = local_stream_path("-e", value);
  if (option == "join") attributes_.join = parse_join(value);
  if (option == "keep") kept_streams_ = parse_letters("-k", value, "oed");
  if (option == "project") attributes_.project = checked_name("-P", value);
  if (option == "after") attributes_.not_before = parse_pbs_time(value, seconds_now(), "-a");
  if (option == "account") attributes_.account = checked_name("-A", value);
  if (option == "priority") attributes_.user_priority = parse_user_priority(value);
  if (option == "rerunnable") attributes_.rerunnable = !parse_letters("-r", value, "y").empty();
  if (option == "mail") attributes_.mail_points = parse_letters("-m", value == "p" ? "n" : value, "abef");
  if (option == "mail-to") attributes_.mail_users = checked_name("-M", value);
  if (option == "checkpoint" && value != "none" && value != "n")
    throw Error(fmt::format("checkpoints, -c {}, are not supported.", quote(value)));
  if (option != "attributes") return;
  for (const auto& [name, text] : extended_attributes(value)) apply_extended(name, text);
}

void AttributeOptions::apply_extended(std::string_view name, const std::string& value) {
  if (name == "depend") {
    parse_depend_list(value);
    attributes_.depend = joined_dependencies(attributes_.depend.value_or(""), value);
  } else if (name == "group_list") {
    attributes_.group = checked_own_group(value.substr(0, value.find_first_of("@,")));
  } else if (name == "umask") {
    umask_ = parse_umask(value);
  } else if (name == "block") {
    blocks_ = same_ignoring_case(value, "true");
    if (!blocks_ && !same_ignoring_case(value, "false"))
      throw Error(fmt::format("block is {}.", quote(value)), "Give true or false.");
  } else if (name == "x") {
    for (const std::string& resource : extension_resources(value)) add_resources(resource);
  } else {
    throw Error(fmt::format("the attribute -W {} is not supported.", quote(name)),
                "Use depend, group_list, umask, block or x.");
  }
}

void AttributeOptions::add_resources(const std::string& list) {
  if (const std::string notice = resources_.add(list); !notice.empty())
    report(program_invocation_short_name, notice);
  attributes_.resource_lists.push_back(list);
}

JobAttributes AttributeOptions::finish(const Environment& environment, const StreamContext& streams) const {
  JobAttributes attributes = attributes_;
  const fs::path home = variable(environment, "HOME").value_or(passwd_entry().home);
  // PBS Pro's d asks for the streams to be written straight to their files, as berth always does.
  const std::string_view kept = kept_streams_.ends_with('d') ? std::string_view() : kept_streams_;
  if (kept.starts_with('o')) attributes.output_path = home / "";
  if (kept.ends_with('e')) attributes.error_path = home / "";
  const auto resolve = [&](std::string_view option, std::optional<std::string>& path, bool is_used) {
    if (!path) return;
    path = stream_pattern(boost::replace_all_copy(*path, "^array_index^", "${PBS_ARRAY_INDEX}"), streams);
    if (is_used) check_stream_pattern(option, *path, streams);
  };
  resolve("-o", attributes.output_path, attributes.join != Join::into_error);
  resolve("-e", attributes.error_path, attributes.join != Join::into_output);
  const Request& request = resources_.request();
  if (const auto types = variable(environment, mpi_types_variable);
      types && request.mpi && request.mpi->empty())
    attributes.resource_lists.push_back(fmt::format("mpi={}", fmt::join(parse_mpi_types(*types), ":")));
  return attributes;
}

}  // namespace berth::cli
