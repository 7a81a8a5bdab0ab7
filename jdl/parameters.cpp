#include "jdl/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "resources/amounts.hpp"

namespace berth::jdl {
namespace {

constexpr std::string_view placeholder = "_PARAM_";
constexpr std::int64_t most_members = 1'000'000;

std::int64_t read_number(const Document& document, std::string_view name, std::int64_t least) {
  constexpr std::int64_t largest = 1'000'000'000;
  const Expression* const value = document.find(name);
  if (value == nullptr) return least;
  const auto number = integer_of(*value);
  if (number >= least && number <= largest) return *number;
  throw document.fault(*value, fmt::format("{} is {}.", name, quote(document.written(*value))),
                       fmt::format("Give a whole number from {} to a billion.", least));
}

}  // namespace

Parameters::Parameters(const Document& document) {
  const auto types = document.items("JobType");
  const auto type = std::ranges::find_if(types, [&](const Expression* each) {
    return same_ignoring_case(document.text_of(*each), "Parametric");
  });
  const Expression* const values = document.find("Parameters");
  // DIRAC leaves the type out, and means another count by it.
  if (type == types.end() && values != nullptr)
    throw document.fault(*values, "Parameters needs JobType = \"Parametric\".");
  if (type == types.end()) return;
  if (values == nullptr)
    throw document.fault(**type, "a parametric job needs Parameters.",
                         "Give a list, or the number to stop before.");
  const bool is_list = values->kind == Expression::Kind::list;
  start_ = read_number(document, "ParameterStart", 0);
  step_ = read_number(document, "ParameterStep", 1);
  const std::int64_t end = is_list ? std::ssize(values->parts) : read_number(document, "Parameters", 1);
  count_ = divide_rounding_up(end - start_, step_);
  if (count_ < 1 || count_ > most_members) {
    throw document.fault(*values,
                         fmt::format("Parameters and ParameterStart give {}.",
                                     counted(std::max<std::int64_t>(count_, 0), "job")),
                         fmt::format("There must be from 1 to {}.", most_members));
  }
  for (std::int64_t at = start_; is_list && at < end; at += step_)
    listed_.push_back(document.text_of(values->parts[static_cast<std::size_t>(at)]));
}

bool Parameters::occur_in(std::string_view text) const {
  return count_ > 0 && text.find(placeholder) != std::string_view::npos;
}

std::string Parameters::filled_in(const std::string& text, std::int64_t member) const {
  if (count_ == 0) return text;
  return boost::replace_all_copy(
      text, placeholder,
      listed_.empty() ? std::to_string(start_ + member * step_) : listed_[static_cast<std::size_t>(member)]);
}

std::string Parameters::lines() const {
  if (count_ == 0) return {};
  if (listed_.empty()) return fmt::format("parameter=$(({} + PBS_ARRAYID * {}))\n", start_, step_);
  std::string values;
  for (const std::string& value : listed_) values += " " + shell_word(value);
  return fmt::format("set --{}\nshift \"$PBS_ARRAYID\"\nparameter=$1\n", values);
}

std::string Parameters::word(std::string_view text, std::string_view wildcards) const {
  std::string all;
  std::size_t plain_from = 0;
  for (std::size_t at = 0; at < text.size();) {
    const bool is_placeholder = count_ > 0 && text.substr(at).starts_with(placeholder);
    if (!is_placeholder && wildcards.find(text[at]) == std::string_view::npos) {
      ++at;
      continue;
    }
    all += shell_word(text.substr(plain_from, at - plain_from)) +
           (is_placeholder ? "\"$parameter\"" : std::string{text[at]});
    plain_from = at += is_placeholder ? placeholder.size() : 1;
  }
  return all + shell_word(text.substr(plain_from));
}

}  // namespace berth::jdl
