#pragma once

#include <span>

#include "maui_policy/config/setting.hpp"
#include "maui_policy/reservation.hpp"
#include "maui_policy/scheduler_policy.hpp"

// The parts of maui.cfg's reader. Each takes the settings of one topic.
namespace berth {

Reading read_placement_setting(const Setting& setting, SitePolicy& policy);
Reading read_backfill_setting(const Setting& setting, BackfillPolicy& policy);
Reading read_priority_setting(const Setting& setting, PriorityWeights& weights);
Reading read_fair_share_setting(const Setting& setting, FairSharePolicy& policy);
Reading read_cap_setting(const Setting& setting, JobCaps& caps);
Reading read_irrelevant_setting(const Setting& setting);

// The weight that a setting such as USERWEIGHT or USERCAP is for. Null for any other setting.
const Weight* weight_set_by(const Setting& setting, PriorityWeights& weights);
// What keeps a setting that berth has read from having any effect under the whole policy, such as
// "USERWEIGHT is 0". Empty if nothing does.
std::string why_ineffective(const Setting& setting, const SchedulerPolicy& policy);

// NODEACCESSPOLICY, wherever it stands.
Verdict read_access(const Setting& setting, Access& access);
// Adds to a list for nodes_matching.
void read_host_list(const Setting& setting, std::string& hosts);

// Those for DEFAULT must come first.
Reading read_credential_setting(const Setting& setting, PerCredential<RulesByName>& rules);
Verdict read_node_setting(const Setting& setting, Node& node);

// Rewrites SRHOSTLIST[0] and its like as attributes of SRCFG[0].
void modernise_reservation_setting(Setting& setting);
// From all the settings of one SRCFG. Nothing if they name no nodes.
std::optional<ReservationRules> read_reservation(std::span<const Setting> settings, Findings& findings);

}  // namespace berth
