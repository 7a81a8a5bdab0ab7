// What berth reads from resource managers, from their logs and from administrators.
#include "base/text.hpp"
#include "cli/admin/qmgr_directive.hpp"
#include "managers/openpbs/client.hpp"
#include "maui_policy/config/fair_share_files.hpp"
#include "maui_policy/config/site.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/accounting/job_records.hpp"
#include "queue/accounting/job_usage.hpp"
#include "queue/accounting/slurm_history.hpp"
#include "queue/accounting/usage_totals.hpp"
#include "queue/engines/openpbs/chunks.hpp"
#include "queue/engines/openpbs/listings.hpp"
#include "queue/engines/torque/scheduler_link.hpp"
#include "queue/engines/torque/snapshot.hpp"
#include "queue/select_as_nodes.hpp"
#include "queue/server_attributes.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace berth::fuzz {
namespace {

// What berth writes of a record must read back the same.
void add_up(const AccountingRecord& record, UsageTotals& totals) {
  const auto again = parse_accounting_record(to_string(record));
  require(again && to_string(*again) == to_string(record));
  if (const auto usage = usage_of(record)) totals.add(*usage);
}

void accounting_log(const std::string& input) {
  UsageTotals totals;
  for (const Line& line : content_lines(input, "")) {
    if (const auto record = parse_accounting_record(line.text)) add_up(*record, totals);
  }
  parse_accounting_trace(input, "20261225");
}

void sacct_output(const std::string& input) {
  UsageTotals totals;
  for (const Job& job : slurm::parse_sacct(input, "#")) {
    for (const AccountingRecord& record : records_of(job)) add_up(record, totals);
  }
}

void fair_share_file(const std::string& input) { parse_fair_share_file(input, Time{Seconds(1'800'000'000)}); }

void qmgr_script(const std::string& input) {
  ServerAttributes attributes;
  for (const std::string_view line : split(input, '\n')) {
    for (const cli::QmgrDirective& directive : cli::parse_qmgr_line(line)) {
      const std::string queue = directive.names.empty() ? "" : directive.names.front();
      for (const cli::QmgrDirective::Attribute& each : directive.attributes)
        apply(AttributeChange{.queue = queue, .name = each.name, .value = each.value}, attributes, {"batch"});
    }
  }
  Site site = read_site({.nodes = {"nodes", "n[1-3] np=8 ib"}});
  apply(attributes, site);
}

// The input has a NAME=VALUE on each line.
pbs::Status status_in(const std::string& input) {
  pbs::Status status{"12[3].head"};
  for (const std::string_view line : split(input, '\n')) {
    const auto [name, value] = split_assignment(line);
    status.attributes.emplace(name, value.value_or(""));
  }
  return status;
}

void torque_status(const std::string& input) {
  const pbs::Status status = status_in(input);
  torque::read_job(status);
  torque::read_node(status);
  torque::read_queue(status);
}

void openpbs_status(const std::string& input) {
  const pbs::Status status = status_in(input);
  openpbs::read_job(status);
  openpbs::read_nodes({status});
  openpbs::read_cluster({status});
  openpbs::read_queue(status);
}

void select_request(const std::string& input) {
  static const Site site = read_site(
      {.nodes = {"nodes", "n[1-3] np=8 mem=32gb gpus=2 scratch=400gb cpu=zen4 ib\nbig np=16 mem=64gb"},
       .maui = {"maui.cfg", "NODECFG[GLOBAL] GRES=matlab:4"}});
  const auto texts = sections(input, 3);
  openpbs::with_contexts({texts[1], "scatter"}, true, site.cluster);
  torque::parse_contact(texts[2]);
  const Request parsed = parse_resource_list(texts[0]);
  const std::string written = to_resource_list(parsed);
  require(to_resource_list(parse_resource_list(written)) == written);
  decide(parsed, site.cluster, site.policy.placement);
  openpbs::chunks_for(parsed, site.cluster, site.policy.placement);
  if (written.find("select=") != std::string::npos) select_as_nodes(parsed);
}

}  // namespace

Targets record_targets() {
  return {{"accounting_log", accounting_log}, {"fair_share_file", fair_share_file},
          {"openpbs_status", openpbs_status}, {"qmgr_script", qmgr_script},
          {"sacct_output", sacct_output},     {"select_request", select_request},
          {"torque_status", torque_status}};
}

}  // namespace berth::fuzz
