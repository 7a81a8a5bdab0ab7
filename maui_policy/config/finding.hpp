#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.hpp"

namespace berth {

enum class Support {
  honoured,
  // The parameter has no bearing on what berth does.
  irrelevant,
  unsupported,
  // A later line gives the parameter another value.
  overridden
};
std::string_view to_string(Support support);

struct Verdict {
  Support support = Support::honoured;
  // The reason for the verdict, or what berth does instead.
  std::string note;
  // The parameter is unsupported, and ignoring it would admit jobs that it keeps out. The note then tells the
  // administrator what to use instead.
  bool restricts_access = false;
};

// What berth makes of one parameter of a site's files.
struct Finding {
  // The first line on which the parameter has this verdict.
  SourcePosition where;
  std::string parameter;
  Verdict verdict;
  std::size_t times = 1;

  bool needs_attention() const { return verdict.support >= Support::unsupported; }
};

// "maui.cfg:7: NODECFG PARTITION (42 times) is unsupported: it has no effect."
std::string to_string(const Finding& finding);

// Keeps one finding for each parameter and verdict.
class Findings {
 public:
  void add(const SourcePosition& where, const std::string& parameter, Verdict verdict);
  const std::vector<Finding>& all() const { return all_; }

 private:
  std::vector<Finding> all_;
  std::map<std::tuple<std::string, std::string, Support, std::string>, std::size_t> position_of_;
};

}  // namespace berth
