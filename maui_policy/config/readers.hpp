#pragma once

#include <span>

#include "maui_policy/config/setting.hpp"
#include "maui_policy/reservation.hpp"
#include "maui_policy/scheduler_policy.hpp"

// The parts of maui.cfg's reader. Each takes the settings of one topic.
namespace berth {

OptionalVerdict read_placement_setting(const Setting& setting, PlacementPolicy& policy);
OptionalVerdict read_backfill_setting(const Setting& setting, BackfillPolicy& policy);
OptionalVerdict read_priority_setting(const Setting& setting, PriorityWeights& weights);
OptionalVerdict read_fair_share_setting(const Setting& setting, FairSharePolicy& policy);
OptionalVerdict read_cap_setting(const Setting& setting, JobCaps& caps);
OptionalVerdict read_node_set_setting(const Setting& setting, NodeSetPolicy& policy);
OptionalVerdict read_running_job_setting(const Setting& setting, SchedulerPolicy& policy);
OptionalVerdict read_irrelevant_setting(const Setting& setting);

// The weight that a setting such as USERWEIGHT or USERCAP is for. Null for any other setting.
const Weight* weight_set_by(const Setting& setting, PriorityWeights& weights);
// What keeps a setting that berth has read from having any effect under the whole policy, such as
// "USERWEIGHT is 0". Empty if nothing does.
std::string why_ineffective(const Setting& setting, const SchedulerPolicy& policy);

// Reads a value of NODEACCESSPOLICY, whether it is the site's, a queue's or a node's.
Verdict read_access(const Setting& setting, Access& access);
// These two return nothing for the value by which Maui means no limit.
std::optional<Seconds> read_overrun(const Setting& setting);
std::optional<double> read_max_load(const Setting& setting);
// Appends the setting's patterns to `hosts`, which is a list for nodes_matching.
void read_host_list(const Setting& setting, std::string& hosts);

// Reads USERCFG and its like, and SYSCFG. The settings for DEFAULT must be read first, because the others
// inherit them.
OptionalVerdict read_credential_setting(const Setting& setting, SchedulerPolicy& policy);
// GRES=NAME:COUNT,... of a node, or of the whole cluster.
Verdict read_generic_resources(const Setting& setting, Consumables& resources);
Verdict read_node_setting(const Setting& setting, Node& node);
// FEATUREPARTITIONHEADER and FEATUREPROCSPEEDHEADER, which take a node's partition or speed from a feature.
OptionalVerdict read_feature_header(const Setting& setting, Cluster& cluster);

// Rewrites SRHOSTLIST[0] and its like as attributes of SRCFG[0].
void convert_old_reservation_syntax(Setting& setting);
// Builds a reservation from all the settings of one SRCFG. It returns nothing if they reserve no nodes.
std::optional<ReservationRules> read_reservation(std::span<const Setting> settings, Findings& findings);

}  // namespace berth
