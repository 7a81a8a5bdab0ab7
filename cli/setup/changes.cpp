#include "cli/setup/changes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view own_mark = "# berth";
constexpr std::string_view replaced_mark = "#before-berth# ";

// The lines of `text` that `other` lacks.
std::string lines_only_in(std::string_view text, std::string_view other, char sign) {
  const auto known = split(other, '\n');
  const std::set<std::string_view> others(known.begin(), known.end());
  std::string lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!others.contains(line) && !line.empty())
      lines += fmt::format("  {} {}\n", sign, printable(trim(line)));
  }
  return lines;
}

void replace_file(const fs::path& path, const std::string& text, std::optional<mode_t> mode) {
  fs::create_directories(path.parent_path());
  // A config is often a link into a shared directory.
  const fs::path file = fs::weakly_canonical(path);
  struct stat old {};
  const bool existed = ::stat(file.c_str(), &old) == 0;
  const std::string draft = file.native() + ".berth-new";
  const Fd out = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  write_all(out.get(), text, draft);
  if ((existed && ::fchown(out.get(), old.st_uid, old.st_gid) != 0) ||
      ::fchmod(out.get(), mode.value_or(existed ? old.st_mode & ALLPERMS : 0644)) != 0 ||
      ::fsync(out.get()) != 0)
    throw_errno("write " + draft);
  fs::rename(draft, file);
}

}  // namespace

void Changes::write(const fs::path& file, const std::string& text, std::optional<mode_t> mode) {
  const bool moved_away = std::ranges::count(changes_, file, &Change::file) > 0;
  const auto before = fs::exists(file) && !moved_away ? std::optional(read_file(file)) : std::nullopt;
  if (before != text || (mode && fs::status(file).permissions() != fs::perms(*mode)))
    changes_.push_back({Change::Kind::write, file, text, mode, before});
}

void Changes::remove(const fs::path& file) {
  if (fs::exists(file)) changes_.push_back({Change::Kind::remove, file});
}

void Changes::make_directory(const fs::path& directory) {
  if (!fs::is_directory(directory) && std::ranges::count(changes_, directory, &Change::file) == 0)
    changes_.push_back({Change::Kind::make_directory, directory});
}

void Changes::move(const fs::path& from, const fs::path& to) {
  changes_.push_back({Change::Kind::move, from, to});
}

void Changes::run(const std::string& description, std::function<void()> action) {
  changes_.push_back({.kind = Change::Kind::run, .text = description, .action = std::move(action)});
}

std::vector<std::string> Changes::files() const {
  std::set<std::string> names;
  for (const Change& change : changes_)
    names.insert(change.kind == Change::Kind::run ? change.text : change.file.native());
  return {names.begin(), names.end()};
}

std::string Changes::description() const {
  std::string text;
  for (const auto& [kind, file, after, mode, before, action] : changes_) {
    if (kind == Change::Kind::run) text += after + "\n";
    if (kind == Change::Kind::remove) text += fmt::format("remove {}\n", file.native());
    if (kind == Change::Kind::make_directory) text += fmt::format("create {}/\n", file.native());
    if (kind == Change::Kind::move) text += fmt::format("move {} to {}\n", file.native(), after);
    if (kind != Change::Kind::write) continue;
    text += fmt::format("{} {}\n", before ? "change" : "create", file.native());
    // A new script or unit is in share/berth for anyone to read.
    if (before || !mode)
      text += lines_only_in(before.value_or(""), after, '-') + lines_only_in(after, before.value_or(""), '+');
  }
  return text;
}

void Changes::apply() const {
  ::umask(022);
  for (const Change& change : changes_) {
    switch (change.kind) {
      case Change::Kind::write: replace_file(change.file, change.text, change.mode); break;
      case Change::Kind::remove: fs::remove(change.file); break;
      case Change::Kind::make_directory: fs::create_directories(change.file); break;
      case Change::Kind::move: fs::rename(change.file, change.text); break;
      case Change::Kind::run: change.action(); break;
    }
  }
}

std::string without_own_lines(std::string_view text) {
  std::vector<std::string_view> kept;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with(replaced_mark)) {
      kept.push_back(line.substr(replaced_mark.size()));
    } else if (!trim(line).ends_with(fmt::format("  {}", own_mark))) {
      kept.push_back(line);
    }
  }
  return fmt::to_string(fmt::join(kept, "\n"));
}

std::string own_line(std::string_view line) { return fmt::format("{}  {}", line, own_mark); }

std::string replaced_line(std::string_view line) { return fmt::format("{}{}", replaced_mark, line); }

}  // namespace berth::cli
