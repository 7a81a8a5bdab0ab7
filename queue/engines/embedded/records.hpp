#pragma once

#include "base/json.hpp"
#include "queue/engines/embedded/job_page.hpp"
#include "queue/engines/embedded/queue_config.hpp"
#include "queue/scheduler_records.hpp"

// Declares the conversions to and from JSON of the values that the queue stores or sends. records.cpp lists
// the members of each.
#define BERTH_RECORD(Type)                    \
  void to_json(Json& out, const Type& value); \
  void from_json(const Json& in, std::add_lvalue_reference_t<Type> value);

namespace berth {

BERTH_RECORD(AttributeChange)
BERTH_RECORD(ExecHost)
BERTH_RECORD(Explanation)
BERTH_RECORD(Overload)
BERTH_RECORD(ServerAttributes)
BERTH_RECORD(SystemPriority)
BERTH_RECORD(TimeSpan)
BERTH_RECORD(Job)
BERTH_RECORD(JobAttributes)
BERTH_RECORD(JobCount)
BERTH_RECORD(JobQuery)
BERTH_RECORD(JobSpec)
BERTH_RECORD(MatchPolicy)
BERTH_RECORD(NodeMark)
BERTH_RECORD(NodeStatus)
BERTH_RECORD(ProcessIdentity)
BERTH_RECORD(QueueStatus)
BERTH_RECORD(ReservationRules)
BERTH_RECORD(ReservationStatus)
BERTH_RECORD(Selection)
BERTH_RECORD(PlacementPolicy)
BERTH_RECORD(SiteSources)
BERTH_RECORD(ImpossibleJob)

namespace embedded {
BERTH_RECORD(JobPage)
BERTH_RECORD(QueueConfig)
}  // namespace embedded

}  // namespace berth

#undef BERTH_RECORD
