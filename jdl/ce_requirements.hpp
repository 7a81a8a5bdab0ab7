#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jdl/geometry.hpp"
#include "jdl/parser.hpp"

namespace berth::jdl {

enum class Bound { exactly, at_least };

// Adds the term that puts this bound on that attribute. False if berth cannot honour such a term.
bool add_term(RequestedResources& requested, std::string_view attribute, Bound bound,
              const RequestedAmount& amount);

// Adds each of the terms that && joins, and gives those that berth cannot honour.
std::vector<std::string> add_ce_requirements(RequestedResources& requested, const Source& source,
                                             const Expression& requirements);

}  // namespace berth::jdl
