#include "maui_policy/schedule/class_ranking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

// A renewal of so few classes would cost more than it saves.
constexpr std::size_t fewest_ranked_classes = 16;

// The most by which fair share can have changed any job's priority since the schedule was made.
double fair_share_drift(const Schedule& schedule) {
  const PriorityWeights& weights = schedule.policy().weights;
  double weight = 0;
  for (const Weight& share : weights.shares.values) weight += std::abs(share.times);
  return weight * std::abs(weights.fair_share.times) * schedule.usage().shortfall_drift();
}

}  // namespace

ClassRanking::Rank ClassRanking::add(JobKey first_job) {
  const Rank rank{unbounded, next_number_++};
  ranks_.emplace(rank, first_job);
  loose_.insert(rank);
  return rank;
}

void ClassRanking::replace_first(const Rank& rank, JobKey first_job) {
  ranks_.at(rank) = first_job;
  loose_.insert(rank);
}

void ClassRanking::remove(const Rank& rank) {
  ranks_.erase(rank);
  loose_.erase(rank);
}

void ClassRanking::renew(const Schedule& schedule, Time now,
                         const std::function<void(JobKey, Rank)>& set_rank) {
  if (ranks_.size() < fewest_ranked_classes || schedule.policy().weights.can_fall_with_time()) {
    horizon_ = Time::min();
    return;
  }
  std::vector<Rank> renewed(loose_.begin(), loose_.end());
  if (now > horizon_ || visits_ > 4 * ranks_.size()) {
    look_ahead_ = std::clamp<Seconds>(now > horizon_ ? 2 * look_ahead_ : look_ahead_ / 2, Seconds(1), week);
    horizon_ = now + look_ahead_;
    visits_ = 0;
    renewed.clear();
    for (const auto& [rank, job] : ranks_) renewed.push_back(rank);
  }
  loose_.clear();
  const double drift = fair_share_drift(schedule);
  for (const Rank& rank : renewed) {
    auto node = ranks_.extract(rank);
    node.key().first = schedule.priority_bound(node.mapped(), horizon_) - drift;
    set_rank(node.mapped(), node.key());
    ranks_.insert(std::move(node));
  }
}

double ClassRanking::slack(const Schedule& schedule, Time now) const {
  if (now > horizon_) return unbounded;
  // The second term allows for rounding.
  const double drift = fair_share_drift(schedule);
  return drift + 1e-9 * (drift + 1e3);
}

}  // namespace berth
