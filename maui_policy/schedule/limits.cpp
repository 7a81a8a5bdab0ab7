#include "maui_policy/schedule/limits.hpp"

#include <algorithm>

#include "maui_policy/admission.hpp"

namespace berth {

std::optional<Excess> find_excess(const Schedule& schedule, JobKey job, std::size_t hosts, Time end,
                                  LimitLevel level, const std::set<JobKey>& plans) {
  const Schedule::Entry& entry = schedule.jobs().at(job);
  const Tally own = tally_of(entry.demand(), hosts);
  std::optional<Excess> found;
  for (const AccountId id : entry.profile.accounts) {
    const Accounts::Account& account = schedule.accounts()[id];
    for (const Counted counted : all_counted) {
      if (!account.limits[counted]) continue;
      std::int64_t spare = (*account.limits[counted]).*level - account.in_use[counted] - own[counted];
      if (spare < 0) return Excess{id, counted, false};
      for (const JobKey planned : plans) {
        const Schedule::Entry& other = schedule.jobs().at(planned);
        if (planned != job && other.span.value().start < end &&
            std::ranges::count(other.profile.accounts, id) > 0)
          spare -= tally_of(other.demand(), other.hosts)[counted];
      }
      if (spare < 0) found = {id, counted, true};
    }
  }
  return found;
}

}  // namespace berth
