#include "jdl/sandboxes.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstring>
#include <map>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"

namespace berth::jdl {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view sandbox_wildcards = "*?";

std::string local_path(const Document& document, const Expression& value) {
  std::string text = document.text_of(value);
  // CREAM's word for keeping the output where the job ran.
  if (text == "gsiftp://localhost" || text == "gsiftp://localhost/") return {};
  for (const std::string_view scheme : {"file://localhost/", "file://"}) {
    if (same_ignoring_case(text.substr(0, scheme.size()), scheme))
      return text.substr(scheme.size() - (scheme.ends_with("t/") ? 1 : 0));
  }
  if (text.find("://") == std::string::npos && !lower_case(text).starts_with("lfn:")) return text;
  throw document.fault(value, fmt::format("the remote sandbox URL {} is not supported.", quote(text)),
                       "Use a local path, or file://.");
}

fs::path base_of(const Document& document, std::string_view attribute, const fs::path& directory) {
  const Expression* const base = document.find(attribute);
  return base != nullptr ? directory / local_path(document, *base) : directory;
}

std::vector<fs::path> files_matching(const fs::path& base, std::string pattern) {
  const auto escape = [](std::string& text, std::string_view specials) {
    for (const char special : specials)
      boost::replace_all(text, std::string{special}, std::string{'\\', special});
  };
  std::string start = pattern.starts_with('/') ? "" : base / "";
  escape(start, "\\[*?");
  escape(pattern, "\\[");
  glob_t found{};
  ::glob((start + pattern).c_str(), 0, nullptr, &found);
  std::vector<fs::path> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return files;
}

void check_inputs(const Document& document, const Parameters& parameters, const fs::path& base,
                  std::int64_t member) {
  std::map<fs::path, fs::path> by_name;
  for (const Expression* const item : document.items("InputSandbox")) {
    const std::string pattern = local_path(document, *item);
    if (member > 0 && !parameters.occur_in(pattern)) continue;
    const auto files = files_matching(base, parameters.filled_in(pattern, member));
    if (files.empty() || pattern.empty())
      throw document.fault(*item, fmt::format("there is no file {} for the InputSandbox.",
                                              quote(parameters.filled_in(pattern, member))));
    for (const fs::path& file : files) {
      if (const fs::path& first = by_name.emplace(file.filename(), file).first->second; first != file)
        throw document.fault(*item, fmt::format("{} and {} would have one name in the job.",
                                                quote(first.native()), quote(file.native())));
    }
  }
}

void check_destination(const Document& document, const Parameters& parameters, const fs::path& directory) {
  if (parameters.occur_in(directory.native()) || ::access(directory.c_str(), W_OK) == 0) return;
  throw Error(fmt::format("{}: the job could not write its output to {}: {}.", document.source().name,
                          quote(directory.native()), std::strerror(errno)),
              "Make that directory, or name another with OutputSandboxBaseDestURI.");
}

// A job may send back a changed copy of an input. But a stream starts empty, so it would only destroy one.
void check_spares_inputs(const Document& document, const std::string& output, const fs::path& target,
                         const fs::path& directory) {
  const bool is_errors = output == document.text("StdError");
  const bool is_stream = is_errors || output == document.text("StdOutput");
  const std::string_view stream = is_errors ? "StdError" : "StdOutput";
  const std::string_view attribute = is_stream ? stream : "OutputSandbox";
  refuse_to_overwrite(directory / document.source().name, target, attribute);
  if (!is_stream) return;
  for (const char* const name : {"StdInput", "Executable"}) {
    if (const std::string file = document.text(name).value_or(""); file.starts_with('/'))
      refuse_to_overwrite(file, target, attribute);
  }
  // Wildcards are not followed, since one may match what the same job wrote the last time.
  for (const Expression* const item : document.items("InputSandbox")) {
    refuse_to_overwrite(base_of(document, "InputSandboxBaseURI", directory) / local_path(document, *item),
                        target, attribute);
  }
}

constexpr std::string_view copy_out = R"(# copy_out FILE DESTINATION
copy_out() {
  [ -e "$1" ] || { printf 'berth: the job made no %s for its OutputSandbox.\n' "$1" >&2 && return; }
  mkdir -p -- "${2%/*}/" && cp -RT -- "$1" "$2" || status=1
}
)";

}  // namespace

std::string input_lines(const Document& document, const Parameters& parameters, const fs::path& directory) {
  if (document.items("InputSandbox").empty()) return {};
  const fs::path base = base_of(document, "InputSandboxBaseURI", directory);
  std::string lines;
  bool varies = false;
  for (const Expression* const item : document.items("InputSandbox")) {
    const std::string pattern = local_path(document, *item);
    varies = varies || parameters.occur_in(pattern);
    lines += fmt::format("cp -RL -- {}{} . || exit\n",
                         pattern.starts_with('/') ? "" : shell_word((base / "").native()),
                         parameters.word(pattern, sandbox_wildcards));
  }
  for (std::int64_t member = 0; member < (varies ? parameters.count() : 1); ++member)
    check_inputs(document, parameters, base, member);
  return lines;
}

std::string output_lines(const Document& document, const Parameters& parameters, const fs::path& directory) {
  const fs::path base = base_of(document, "OutputSandboxBaseDestURI", directory);
  const auto files = document.items("OutputSandbox");
  const auto destinations = document.items("OutputSandboxDestURI");
  if (!destinations.empty() && destinations.size() != files.size())
    throw document.fault(*document.find("OutputSandboxDestURI"),
                         "OutputSandboxDestURI needs one item for each of the OutputSandbox.");

  std::string lines(copy_out);
  std::set<std::string> named;
  const auto add = [&](const std::string& pattern, const std::string& destination) {
    const fs::path target = base / destination;
    check_destination(document, parameters, target.parent_path());
    if (parameters.count() == 0)
      check_spares_inputs(document, pattern,
                          target.has_filename() ? target : target / fs::path(pattern).filename(), directory);
    // The members of an array must not overwrite each other's output.
    const bool is_own = parameters.count() == 0 ||
                        parameters.occur_in(target.native() + (target.has_filename() ? "" : pattern));
    lines += fmt::format("for file in {}; do copy_out \"$file\" {}{}{}; done\n",
                         parameters.word(pattern, sandbox_wildcards), parameters.word(target.native()),
                         target.has_filename() ? "" : "\"${file##*/}\"", is_own ? "" : "\"-$PBS_ARRAYID\"");
    named.insert(pattern);
  };
  for (std::size_t index = 0; index < files.size(); ++index)
    add(local_path(document, *files[index]),
        destinations.empty() ? "" : local_path(document, *destinations[index]));
  for (const char* const stream : {"StdOutput", "StdError"}) {
    const std::string file = document.text(stream).value_or("");
    if (file.starts_with('/')) check_spares_inputs(document, file, file, directory);
    if (!file.empty() && !file.starts_with('/') && !named.contains(file)) add(file, "");
  }
  return lines;
}

}  // namespace berth::jdl
