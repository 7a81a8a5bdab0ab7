#include "queue/engines/embedded/records.hpp"

// The member names, and the numbers of the enums, are part of the database's format: a new member may be
// added with a default, but none may be renamed without a migration.
#define BERTH_READ_MEMBER(member) \
  if (const auto found = in.find(#member); found != in.end()) found->get_to(value.member);
#define BERTH_WRITE_MEMBER(member) out[#member] = value.member;
#define BERTH_MEMBERS(Type, ...)                                               \
  void to_json(Json& out, const Type& value) {                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(BERTH_WRITE_MEMBER, __VA_ARGS__)) \
  }                                                                            \
  void from_json(const Json& in, Type& value) {                                \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(BERTH_READ_MEMBER, __VA_ARGS__))  \
  }

namespace berth {

NLOHMANN_JSON_SERIALIZE_ENUM(Join, {{Join::none, "n"}, {Join::into_output, "oe"}, {Join::into_error, "eo"}})

BERTH_MEMBERS(ProcessIdentity, pid, start_tick, boot)
BERTH_MEMBERS(JobAttributes, name, resource_lists, queue, account, group, output_path, error_path, join,
              holds, depend, not_before, boost, rerunnable, mail_points, mail_users, slot_limit)
BERTH_MEMBERS(JobSpec, attributes, array, script, arguments, shell, directory, environment, umask, lsf,
              terminal, submitter)
BERTH_MEMBERS(HostShare, name, slots, contexts, cores)
BERTH_MEMBERS(Dependency, event, target, count)
BERTH_MEMBERS(Progress, total, started, succeeded, ended, deleted)
BERTH_MEMBERS(Job, key, id, name, owner, group, account, queue, resources, output_path, error_path, join,
              directory, interactive, rerunnable, mail_points, mail_users, holds, not_before, boost,
              dependencies, announced_dependencies, array_request, members, slot_limit, state, comment, hosts,
              mpi_type, session, suspended, submitted, released, started, ended, cpu_time, exit_status,
              binding_rule, priority, output_pattern, error_pattern)

BERTH_MEMBERS(MatchPolicy, exact_node, exact_proc)
BERTH_MEMBERS(SourceText, path, text)
BERTH_MEMBERS(SiteSources, nodes, maui, lsf_conf, lsf_shared, lsf_cluster, mpi_types, match)
BERTH_MEMBERS(NodeMark, offline, note)
BERTH_MEMBERS(Span, start, end)
BERTH_MEMBERS(Admitted, kind, name, standing)
BERTH_MEMBERS(ReservationRules, name, hosts, features, tasks, task_size, span, weekly, admitted, time_limit)

namespace embedded {
BERTH_MEMBERS(Setup, sources, sysfs, marks, reservations)
}

// These are only sent.
BERTH_MEMBERS(Selection, id, indices)
BERTH_MEMBERS(JobQuery, id, members, reasons)
BERTH_MEMBERS(Forecast, doubt, start)
BERTH_MEMBERS(Explanation, job, nodes, jobs, forecast)
BERTH_MEMBERS(Stranded, id, reason)
BERTH_MEMBERS(SitePolicy, match, allocation, access, mpi_types)
BERTH_MEMBERS(NodeJob, id, cores)
BERTH_MEMBERS(NodeStatus, name, cores, free, properties, memory, contexts, usable_contexts, free_contexts,
              jobs, mark)
BERTH_MEMBERS(JobCaps, walltime, procs, nodes)
BERTH_MEMBERS(QueueStatus, name, caps, most_running)
BERTH_MEMBERS(ReservationStatus, rules, standing, window, hosts)

}  // namespace berth
