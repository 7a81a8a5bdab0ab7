#include "jdl/job_request.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "jdl/ce_requirements.hpp"

namespace berth::jdl {
namespace {

void refuse_compound(const Document& document) {
  const Expression* const nodes = document.find("Nodes");
  std::string type = document.text("Type").value_or("Job");
  if (same_ignoring_case(type, "Job") && nodes != nullptr && nodes->kind == Expression::Kind::list)
    type = "Collection";
  if (same_ignoring_case(type, "Job") && nodes != nullptr && nodes->kind == Expression::Kind::ad)
    type = "DAG";
  if (same_ignoring_case(type, "Job")) return;
  const bool is_dag = same_ignoring_case(type, "DAG");
  throw document.fault(*(document.find("Type") != nullptr ? document.find("Type") : nodes),
                       fmt::format("{} is not supported.", is_dag ? "a DAG"
                                                           : same_ignoring_case(type, "Collection")
                                                               ? "a collection"
                                                               : "the Type " + quote(type)),
                       is_dag ? "Submit each job from a file of its own, or chain them with qsub -W depend."
                              : "Submit each job from a file of its own.");
}

template <class Work>
auto at_value(const Document& document, const Expression& value, Work work) {
  try {
    return work();
  } catch (const Error& fault) {
    throw document.fault(value, fault.what());
  }
}

void read_count(const Document& document, std::string_view name, std::optional<RequestedAmount>& amount) {
  const Expression* const value = document.find(name);
  if (value == nullptr) return;
  const auto count = integer_of(*value);
  if (!count)
    throw document.fault(*value, fmt::format("{} is {}.", name, quote(document.written(*value))),
                         "Give a whole number from 1 to a billion.");
  at_value(document, *value, [&] { set_amount(amount, {*count, fmt::format("{} = {}", name, *count)}); });
}

std::vector<std::string> read_ce_requirements(const Document& document, RequestedResources& requested) {
  const Expression* const value = document.find("CERequirements");
  if (value == nullptr) return {};
  const bool is_quoted = value->kind == Expression::Kind::string;
  if (is_quoted && trim(value->text).empty()) return {};
  const Source inner{document.source().place(value->begin) + ": in CERequirements, at", value->text};
  const Expression requirements = is_quoted ? parse_expression(inner) : *value;
  return at_value(document, *value, [&] {
    return add_ce_requirements(requested, is_quoted ? inner : document.source(), requirements);
  });
}

}  // namespace

JobRequest read_request(const Document& document, const CoresPerNode& cores_per_node) {
  if (document.attributes().empty())
    throw document.source().fault(0, "there is no attribute.", "Write Name = value; for each.");
  refuse_compound(document);
  RequestedResources requested{.whole_nodes = document.flag("WholeNodes")};
  for (const auto& [name, amount] : {std::pair("CpuNumber", &RequestedResources::cpus),
                                     {"NodeNumber", &RequestedResources::cpus},
                                     {"HostNumber", &RequestedResources::hosts},
                                     {"PPN", &RequestedResources::ppn},
                                     {"GPUNumber", &RequestedResources::gpus},
                                     {"SMPGranularity", &RequestedResources::granularity}})
    read_count(document, name, requested.*amount);
  if (requested.granularity && requested.hosts && !requested.whole_nodes) {
    throw document.fault(*document.find("HostNumber"),
                         fmt::format("{} goes with {} only if WholeNodes is true.", requested.hosts->words,
                                     requested.granularity->words),
                         "For so many hosts with so many cores each, write PPN in place of SMPGranularity.");
  }
  JobRequest job;
  job.unhonoured = read_ce_requirements(document, requested);
  for (const char* const name : {"GPUModel", "GPUMode", "MICNumber"}) {
    if (const Expression* const value = document.find(name))
      job.unhonoured.push_back(fmt::format("{} = {}", name, document.written(*value)));
  }
  // A contradiction is reported at the last of the attributes that affect the request.
  const Expression* last = &document.attributes().front();
  for (const char* const name :
       {"CpuNumber", "NodeNumber", "WholeNodes", "SMPGranularity", "HostNumber", "PPN", "CERequirements"}) {
    if (const Expression* const value = document.find(name); value != nullptr && value->begin > last->begin)
      last = value;
  }
  job.request = at_value(document, *last, [&] { return request_for(requested, cores_per_node); });
  return job;
}

}  // namespace berth::jdl
