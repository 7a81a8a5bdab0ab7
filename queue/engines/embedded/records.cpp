#include "queue/engines/embedded/records.hpp"

#include <array>
#include <string_view>
#include <utility>

// A member is stored and sent under its own name, unless renamed_members gives it another key. These keys,
// and the numbers of the enums, are the format of the database and of the requests to a running server. A new
// member may be added with a default, but a key must never change without a migration.
#define BERTH_READ_MEMBER(member) \
  if (const auto found = in.find(key_of(#member)); found != in.end()) found->get_to(value.member);
#define BERTH_WRITE_MEMBER(member) out[key_of(#member)] = value.member;
#define BERTH_MEMBERS(Type, ...)                                               \
  void to_json(Json& out, const Type& value) {                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(BERTH_WRITE_MEMBER, __VA_ARGS__)) \
  }                                                                            \
  void from_json(const Json& in, Type& value) {                                \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(BERTH_READ_MEMBER, __VA_ARGS__))  \
  }

namespace berth {
namespace {

// Each pair is a member's name, in whichever type has it, and its key.
constexpr auto renamed_members = std::to_array<std::pair<std::string_view, const char*>>({
    {"acl", "admitted"},
    {"affinity", "standing"},
    {"estimate", "forecast"},
    {"uncertainty", "doubt"},
    {"user_priority", "boost"},
});

consteval const char* key_of(const char* member) {
  for (const auto& [name, key] : renamed_members) {
    if (name == member) return key;
  }
  return member;
}

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(Join, {{Join::none, "n"}, {Join::into_output, "oe"}, {Join::into_error, "eo"}})

void to_json(Json& out, const Consumables& amounts) {
  out = Json::object();
  for (const auto& [name, amount] : amounts) out[name] = amount;
}

void from_json(const Json& in, Consumables& amounts) {
  amounts = {};
  for (const auto& entry : in.items()) amounts.set(entry.key(), entry.value().get<std::int64_t>());
}

BERTH_MEMBERS(ProcessIdentity, pid, start_tick, boot)
BERTH_MEMBERS(JobAttributes, name, resource_lists, queue, account, group, output_path, error_path, join,
              holds, depend, not_before, user_priority, rerunnable, mail_points, mail_users, slot_limit,
              project)
BERTH_MEMBERS(JobSpec, attributes, array, script, arguments, shell, directory, environment, umask, lsf,
              terminal, submitter, is_pbs_pro_array)
BERTH_MEMBERS(ExecHost, name, slots, contexts, cores, consumables, gpus)
BERTH_MEMBERS(SystemPriority, value, is_relative)
BERTH_MEMBERS(JobReservation, start, hosts)
BERTH_MEMBERS(QueueOrder, eligible, rank)
BERTH_MEMBERS(Dependency, event, target, count)
BERTH_MEMBERS(Progress, total, started, succeeded, ended, deleted)
BERTH_MEMBERS(Job, key, id, name, owner, group, account, queue, resources, output_path, error_path, join,
              directory, interactive, rerunnable, mail_points, mail_users, holds, not_before, user_priority,
              dependencies, announced_dependencies, array_request, members, slot_limit, state, comment, hosts,
              mpi_type, session, suspended, submitted, released, started, ended, cpu_time, exit_status,
              binding_rule, priority, output_pattern, error_pattern, project, is_pbs_pro_array, memory,
              virtual_memory, order, has_run_before, reservation, system_priority, preempted_at,
              time_suspended, suspended_by_manager, requeued_runs)

BERTH_MEMBERS(MatchPolicy, exact_node, exact_proc)
BERTH_MEMBERS(SourceText, path, text)
BERTH_MEMBERS(SiteSources, nodes, maui, lsf_conf, lsf_shared, lsf_cluster, mpi_types, match, includes,
              fair_share_files)
BERTH_MEMBERS(ServerAttributes, server, queues)
BERTH_MEMBERS(NodeMark, offline, note)
BERTH_MEMBERS(TimeSpan, start, end)
BERTH_MEMBERS(AclEntry, kind, name, affinity)
BERTH_MEMBERS(ReservationRules, name, hosts, features, tasks, task_size, span, weekly, acl, time_limit)

namespace embedded {
BERTH_MEMBERS(QueueConfig, sources, sysfs, marks, reservations, attributes)
}

// The types from here on are only sent, and never stored.
BERTH_MEMBERS(Selection, id, indices)
BERTH_MEMBERS(JobQuery, id, members, reasons, states, owners, only_reserved, after, limit)
BERTH_MEMBERS(JobCount, owner, queue, state, rule, count)
BERTH_MEMBERS(StartEstimate, uncertainty, start)
BERTH_MEMBERS(Explanation, job, nodes, jobs, estimate)
BERTH_MEMBERS(ImpossibleJob, id, reason)
BERTH_MEMBERS(PlacementPolicy, match, allocation, access, mpi_types, global_resources)
BERTH_MEMBERS(AttributeChange, operation, queue, name, value)
BERTH_MEMBERS(Overload, slots, memory)
BERTH_MEMBERS(NodeJob, id, cores)
BERTH_MEMBERS(NodeStatus, name, cores, free, properties, memory, contexts, usable_contexts, free_contexts,
              jobs, mark, consumables, consumables_in_use, traits, load_average, overload)
BERTH_MEMBERS(JobCaps, walltime, procs, nodes)
BERTH_MEMBERS(QueueStatus, name, caps, most_running, is_enabled, is_started)
BERTH_MEMBERS(ReservationStatus, rules, standing, window, hosts)

namespace embedded {
BERTH_MEMBERS(JobPage, jobs, resume_after)
}

}  // namespace berth
