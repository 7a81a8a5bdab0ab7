#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "maui_policy/config/finding.hpp"

namespace berth {

// One value in maui.cfg: "PARAMETER[index] value", or one "ATTRIBUTE[qualifier]=value" of a ...CFG line. The
// names are in upper case. number(), count() and the others throw if the value is not of their type.
struct Setting {
  SourcePosition where;
  std::string parameter;
  std::string index;
  std::string attribute;
  std::string qualifier;
  std::string value;

  // "FSDEPTH", "USERCFG MAXJOB"
  std::string label() const;
  // Whether the index is DEFAULT, which stands for every user, queue or node.
  bool is_default() const;
  // As in Maui, a later setting with the same key overrides this one, unless the two add up as lists do.
  std::string key() const;
  bool adds_up() const;
  [[noreturn]] void refuse(std::string_view remedy) const;

  double number() const;
  std::int64_t count(std::int64_t least = 0, std::int64_t most = 1'000'000'000) const;
  Seconds duration() const;
  bool boolean() const;
  // The words between the separators and blanks.
  std::vector<std::string> list(std::string_view separators = ",:") const;
  // The position of the value among these names.
  std::size_t choice(std::span<const std::string_view> names) const;
};

// The lines of a site's file without their comments, joined where one ends in a backslash.
std::vector<std::pair<SourcePosition, std::string>> logical_lines(std::string_view text,
                                                                  const std::string& file);

std::vector<Setting> read_settings(std::string_view text, const std::string& file);

// Whether a line or a parameter, in upper case, is about another server, and so may hold a secret key.
bool may_hold_a_key(std::string_view parameter);

// What a reader returns. It is empty if the setting belongs to another reader's topic.
using OptionalVerdict = std::optional<Verdict>;
inline const Verdict honoured{};
inline Verdict unsupported(std::string note = {}) { return {Support::unsupported, std::move(note)}; }
// For an unsupported setting that restricts access. `substitute` is a sentence without its full stop.
inline Verdict barring(std::string substitute) { return {Support::unsupported, std::move(substitute), true}; }
inline Verdict irrelevant(std::string note) { return {Support::irrelevant, std::move(note)}; }

}  // namespace berth
