#include "queue/server/job_index.hpp"

#include "tests/support/checks.hpp"

namespace berth::embedded {
namespace {

constexpr Time noon{Seconds(43200)};

std::vector<JobKey> found_in(const JobIndex& index, const JobQuery& query) {
  std::vector<JobKey> keys;
  for (auto step = index.next(query, 0); step; step = index.next(query, step->key)) {
    if (step->found) keys.push_back(step->key);
  }
  return keys;
}

std::string counts_in(const JobIndex& index) {
  std::string text;
  for (const auto& [category, members] : index.categories())
    text += fmt::format("{}{} ", members.count, static_cast<char>(category.state));
  return text;
}

}  // namespace

TEST_CASE("the index finds an owner's jobs behind thousands of others") {
  JobIndex index;
  index.update({.key = job_key(1), .owner = "ann", .members = Progress{}}, false, noon);
  for (int member = 0; member < 2500; ++member)
    index.update({.key = job_key(1, member), .owner = "ann"}, false, noon);
  index.update({.key = job_key(2), .owner = "bob"}, true, noon);

  CHECK(found_in(index, {}) == std::vector{job_key(1), job_key(2)});
  CHECK(found_in(index, {.members = true}).size() == 2501);
  CHECK(found_in(index, {.members = true, .owners = {"bob"}}) == std::vector{job_key(2)});
  CHECK(found_in(index, {.members = true, .states = {JobState::held}}) == std::vector{job_key(2)});
  CHECK_FALSE(index.next({.members = true, .owners = {"cy"}}, 0));
}

TEST_CASE("the index follows start times, and drops a complete job after five minutes") {
  JobIndex index;
  index.update({.key = job_key(1), .not_before = noon + Seconds(10)}, false, noon);
  index.update({.key = job_key(2)}, false, noon);
  index.update({.key = job_key(2), .state = JobState::complete, .ended = noon}, false, noon);
  index.advance(noon + Seconds(9));
  CHECK(counts_in(index) == "1C 1W ");
  index.advance(noon + listed_after_end);
  CHECK(counts_in(index) == "1C 1Q ");
  index.advance(noon + listed_after_end + Seconds(1));
  CHECK(counts_in(index) == "1Q ");
  CHECK(index.categories().begin()->second.by_request.begin()->second == std::set{job_key(1)});
}

}  // namespace berth::embedded
