#include "maui_policy/config/finding.hpp"

#include <fmt/format.h>

#include <array>

namespace berth {

std::string_view to_string(Support support) {
  constexpr std::array<std::string_view, 4> names = {"honoured", "irrelevant", "unsupported", "overridden"};
  return names.at(static_cast<std::size_t>(support));
}

std::string to_string(const Finding& finding) {
  const std::string note =
      (finding.verdict.restricts_access ? "it restricts access, so the scheduler does not start. " : "") +
      finding.verdict.note;
  return located(finding.where,
                 fmt::format("{}{} is {}{}{}.", finding.parameter,
                             finding.times > 1 ? fmt::format(" ({} times)", finding.times) : "",
                             to_string(finding.verdict.support), note.empty() ? "" : ": ", note));
}

void Findings::add(const SourcePosition& where, const std::string& parameter, Verdict verdict) {
  if (verdict.support == Support::unsupported && verdict.note.empty()) verdict.note = "it has no effect";
  const auto [position, is_new] =
      position_of_.try_emplace({where.file, parameter, verdict.support, verdict.note}, all_.size());
  if (is_new) {
    all_.push_back({where, parameter, std::move(verdict)});
  } else {
    ++all_[position->second].times;
  }
}

}  // namespace berth
