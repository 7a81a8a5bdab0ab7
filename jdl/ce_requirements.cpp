#include "jdl/ce_requirements.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "jdl/document.hpp"

namespace berth::jdl {
namespace {

struct KnownTerm {
  std::string_view attribute;
  std::optional<Wish> Wishes::*wish;
  // It describes the CE, so the job needs at least that much.
  bool is_capacity = true;
};
constexpr auto known_terms =
    std::to_array<KnownTerm>({{"nodes", &Wishes::hosts, false},
                              {"ppn", &Wishes::ppn, false},
                              {"gluehostmainmemoryramsize", &Wishes::memory},
                              {"gluehostmainmemoryvirtualsize", &Wishes::virtual_memory},
                              {"gluecepolicymaxwallclocktime", &Wishes::walltime},
                              {"gluecepolicymaxcputime", &Wishes::cpu_time}});

// NAME OPERATOR NUMBER, either way round. Like BLAH, it takes > for >=.
bool add_comparison(Wishes& wishes, const Source& source, const Expression& term) {
  if (term.kind != Expression::Kind::operation || term.parts.size() != 2) return false;
  const bool name_first = term.parts.front().kind == Expression::Kind::name;
  const Expression& name = name_first ? term.parts.front() : term.parts.back();
  const auto count = integer_of(name_first ? term.parts.back() : term.parts.front());
  const std::string& sign = term.parts.back().label;
  const bool equal = sign == "==" || sign == "=?=" || sign == "is";
  const bool more = name_first ? sign == ">" || sign == ">=" : sign == "<" || sign == "<=";
  return name.kind == Expression::Kind::name && count && (equal || more) &&
         add_term(wishes, name.text, equal ? Bound::exactly : Bound::at_least,
                  {*count, written_in(source, term)});
}

void add_terms(Wishes& wishes, const Source& source, const Expression& term,
               std::vector<std::string>& unhonoured) {
  if (term.kind == Expression::Kind::operation && term.parts.back().label == "&&") {
    for (const Expression& part : term.parts) add_terms(wishes, source, part, unhonoured);
  } else if (!same_ignoring_case(written_in(source, term), "true") && !add_comparison(wishes, source, term)) {
    unhonoured.push_back(written_in(source, term));
  }
}

}  // namespace

bool add_term(Wishes& wishes, std::string_view attribute, Bound bound, const Wish& wish) {
  const auto* const term = std::ranges::find(known_terms, lower_case(attribute), &KnownTerm::attribute);
  if (term == known_terms.end() || (bound == Bound::at_least && !term->is_capacity)) return false;
  std::optional<Wish>& known = wishes.*term->wish;
  if (term->is_capacity && bound == Bound::at_least && wish.count <= (known ? known->count : 0)) return true;
  if (term->is_capacity && known && known->count < wish.count) known.reset();
  add_wish(known, wish);
  return true;
}

std::vector<std::string> add_ce_requirements(Wishes& wishes, const Source& source,
                                             const Expression& requirements) {
  std::vector<std::string> unhonoured;
  add_terms(wishes, source, requirements, unhonoured);
  return unhonoured;
}

}  // namespace berth::jdl
