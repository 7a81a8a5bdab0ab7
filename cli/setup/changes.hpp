#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace berth::cli {

// Changes to a site, which can be shown before they are made.
class Changes {
 public:
  // These three add no change if the file or directory is as wanted already. A file that exists keeps its
  // owner, and also its mode unless one is given.
  void write(const std::filesystem::path& file, const std::string& text, std::optional<mode_t> mode = {});
  void remove(const std::filesystem::path& file);
  void make_directory(const std::filesystem::path& directory);
  void move(const std::filesystem::path& from, const std::filesystem::path& to);
  // For a change that is not to a file.
  void run(const std::string& description, std::function<void()> action);

  bool empty() const { return changes_.empty(); }
  std::vector<std::string> files() const;
  std::string description() const;
  // Makes the changes in the order in which they were added.
  void apply() const;

 private:
  struct Change {
    enum class Kind { write, remove, make_directory, move, run } kind;
    std::filesystem::path file;
    // What to write, where to move it, or what the action does.
    std::string text;
    std::optional<mode_t> mode;
    // Absent for a file that is new.
    std::optional<std::string> before;
    std::function<void()> action;
  };
  std::vector<Change> changes_;
};

// These three edit a site's config file. Each line that berth adds ends in a mark, and a line that it
// replaces stays as a comment. So berth's edits can be undone, whatever else has changed in between.
std::string without_own_lines(std::string_view text);
std::string own_line(std::string_view line);
std::string replaced_line(std::string_view line);

}  // namespace berth::cli
