#pragma once

// How the scheduler's reports and state are sent. Unlike those in engines/embedded/records.hpp, none of these
// is ever stored.

#include "base/json.hpp"
#include "maui_policy/schedule/reports.hpp"

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PriorityParts, credential, fair_share, service, resource)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobPriority, job, priority, parts, added_priority, system_priority)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PriorityReport, weights, jobs, is_cut_short)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShareTarget, percent, kind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CredentialShare, kind, name, target, percent, usage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FairSharePolicy, metric, interval, depth, decay, relative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FairShareReport, policy, total_usage, credentials)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Credentials, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BackfillQuery, credentials, resources)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BackfillWindow, duration, slots, hosts)

}  // namespace berth
