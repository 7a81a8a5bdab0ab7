#include "queue/server/job_index.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace berth::embedded {
namespace {

std::string request_text(const Job& job) {
  return fmt::format("{}\n{}\n{}\n{}", job.resources, job.group, job.account_or_project(),
                     job.slot_limit > 0 ? number_of(job.key) : 0);
}

bool may_select(const JobQuery& query, const JobIndex::Category& category) {
  if (!query.admits_owner(category.owner)) return false;
  if (!category.whole_array) return query.admits_state(category.state);
  return !query.members && (category.state != JobState::complete || query.admits_state(category.state));
}

}  // namespace

JobState listed_state(const Job& job, bool blocked, Time now) {
  if (job.suspended) return JobState::suspended;
  if (job.state != JobState::queued) return job.state;
  if (!job.holds.empty() || blocked) return JobState::held;
  return job.not_before > now ? JobState::waiting : JobState::queued;
}

void JobIndex::insert(JobKey key, const Category& category, const std::string& request, Time due) {
  Entry entry{categories_.try_emplace(category).first, std::nullopt, due};
  Members& members = entry.category->second;
  ++members.count;
  if (!request.empty()) {
    const auto alike = members.by_request.try_emplace(request).first;
    alike->second.insert(key);
    entry.request = alike;
  }
  if (due != forever) due_.emplace(due, key);
  entries_.emplace(key, entry);
}

void JobIndex::erase(JobKey key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return;
  const auto [category, request, due] = found->second;
  entries_.erase(found);
  due_.erase({due, key});
  if (request) {
    (*request)->second.erase(key);
    if ((*request)->second.empty()) category->second.by_request.erase(*request);
  }
  if (--category->second.count == 0) categories_.erase(category);
}

void JobIndex::update(const Job& job, bool blocked, Time now) {
  erase(job.key);
  Category category{job.owner, job.queue, listed_state(job, blocked, now), "", job.members.has_value()};
  if (job.ended) {
    const Time dropped = *job.ended + listed_after_end + Seconds(1);
    if (dropped > now) insert(job.key, category, "", dropped);
  } else if (job.members || job.started) {
    insert(job.key, category, "", forever);
  } else if (category.state == JobState::held) {
    category.rule = job.holds.empty() ? "dependency" : "hold";
    insert(job.key, category, "", forever);
  } else if (category.state == JobState::waiting) {
    category.rule = "start_time";
    insert(job.key, category, request_text(job), job.not_before.value());
  } else {
    insert(job.key, category, request_text(job), forever);
  }
}

void JobIndex::advance(Time now) {
  while (!due_.empty() && due_.begin()->first <= now) {
    const JobKey key = due_.begin()->second;
    const Entry& entry = entries_.at(key);
    const Category before = entry.category->first;
    const std::string request = entry.request ? (*entry.request)->first : "";
    erase(key);
    if (before.state == JobState::waiting) insert(key, {before.owner, before.queue}, request, forever);
  }
}

std::optional<JobIndex::Step> JobIndex::next(const JobQuery& query, JobKey after) const {
  // The jobs are visited only if some category can match, so a search for an absent owner costs nothing.
  if (std::ranges::none_of(categories_, [&](const auto& each) { return may_select(query, each.first); }))
    return std::nullopt;
  const auto following = [&](JobKey key) {
    return entries_.lower_bound(query.members ? key + 1 : job_key(number_of(key) + 1));
  };
  constexpr int most_visits = 1000;
  auto entry = following(after);
  for (int visits = 1; entry != entries_.end(); ++visits) {
    const bool found = may_select(query, entry->second.category->first);
    if (found || visits == most_visits) return Step{entry->first, found};
    const auto neighbour = std::next(entry);
    const bool is_unwanted_member =
        !query.members && neighbour != entries_.end() && index_of(neighbour->first);
    entry = is_unwanted_member ? following(entry->first) : neighbour;
  }
  return std::nullopt;
}

std::optional<JobKey> JobIndex::first_waiting_member(JobNumber array) const {
  for (auto entry = entries_.upper_bound(job_key(array));
       entry != entries_.end() && number_of(entry->first) == array; ++entry) {
    if (std::ranges::count(waiting_states, entry->second.category->first.state) > 0) return entry->first;
  }
  return std::nullopt;
}

}  // namespace berth::embedded
