#include "jdl/ce_requirements.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "jdl/document.hpp"

namespace berth::jdl {
namespace {

struct KnownTerm {
  std::string_view attribute;
  std::optional<RequestedAmount> RequestedResources::*amount;
  // The attribute describes what the CE offers, so the job needs at least that much.
  bool is_capacity = true;
};
constexpr auto known_terms =
    std::to_array<KnownTerm>({{"nodes", &RequestedResources::hosts, false},
                              {"ppn", &RequestedResources::ppn, false},
                              {"gluehostmainmemoryramsize", &RequestedResources::memory},
                              {"gluehostmainmemoryvirtualsize", &RequestedResources::virtual_memory},
                              {"gluecepolicymaxwallclocktime", &RequestedResources::walltime},
                              {"gluecepolicymaxcputime", &RequestedResources::cpu_time}});

// Adds a term of the form NAME OPERATOR NUMBER, or its mirror image. As in BLAH, > counts as >=.
bool add_comparison(RequestedResources& requested, const Source& source, const Expression& term) {
  if (term.kind != Expression::Kind::operation || term.parts.size() != 2) return false;
  const bool name_first = term.parts.front().kind == Expression::Kind::name;
  const Expression& name = name_first ? term.parts.front() : term.parts.back();
  const auto count = integer_of(name_first ? term.parts.back() : term.parts.front());
  const std::string& sign = term.parts.back().label;
  const bool equal = sign == "==" || sign == "=?=" || sign == "is";
  const bool more = name_first ? sign == ">" || sign == ">=" : sign == "<" || sign == "<=";
  return name.kind == Expression::Kind::name && count && (equal || more) &&
         add_term(requested, name.text, equal ? Bound::exactly : Bound::at_least,
                  {*count, written_in(source, term)});
}

void add_terms(RequestedResources& requested, const Source& source, const Expression& term,
               std::vector<std::string>& unhonoured) {
  if (term.kind == Expression::Kind::operation && term.parts.back().label == "&&") {
    for (const Expression& part : term.parts) add_terms(requested, source, part, unhonoured);
  } else if (!same_ignoring_case(written_in(source, term), "true") &&
             !add_comparison(requested, source, term)) {
    unhonoured.push_back(written_in(source, term));
  }
}

}  // namespace

bool add_term(RequestedResources& requested, std::string_view attribute, Bound bound,
              const RequestedAmount& amount) {
  const auto* const term = std::ranges::find(known_terms, lower_case(attribute), &KnownTerm::attribute);
  if (term == known_terms.end() || (bound == Bound::at_least && !term->is_capacity)) return false;
  std::optional<RequestedAmount>& known = requested.*term->amount;
  if (term->is_capacity && bound == Bound::at_least && amount.count <= (known ? known->count : 0))
    return true;
  if (term->is_capacity && known && known->count < amount.count) known.reset();
  set_amount(known, amount);
  return true;
}

std::vector<std::string> add_ce_requirements(RequestedResources& requested, const Source& source,
                                             const Expression& requirements) {
  std::vector<std::string> unhonoured;
  add_terms(requested, source, requirements, unhonoured);
  return unhonoured;
}

}  // namespace berth::jdl
