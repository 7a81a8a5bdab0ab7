#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jdl/document.hpp"

namespace berth::jdl {

// The values that _PARAM_ takes. A job that is not parametric has none, and keeps that text.
class Parameters {
 public:
  explicit Parameters(const Document& document);

  std::int64_t count() const { return count_; }
  bool occur_in(std::string_view text) const;
  // The text, for one member of the array.
  std::string filled_in(const std::string& text, std::int64_t member) const;

  // Shell lines that set $parameter for the member that runs them.
  std::string lines() const;
  // One shell word, in which only _PARAM_ and these wildcards have a meaning.
  std::string word(std::string_view text, std::string_view wildcards = {}) const;

 private:
  std::int64_t start_ = 0;
  std::int64_t step_ = 1;
  std::int64_t count_ = 0;
  // Empty if the values are numbers.
  std::vector<std::string> listed_;
};

}  // namespace berth::jdl
