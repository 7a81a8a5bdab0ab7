#include "nodeagent/job_step.hpp"

#include "tests/nodeagent/support.hpp"

namespace berth {

TEST_CASE("mpiruns at once split their job's contexts") {
  const test::ScratchDirectory scratch;
  Grant job{.claim = {Slots{8}},
            .family = family_of("ib_qib"),
            .contexts = {{0, Contexts{4}}},
            .tempdir = scratch.path};
  const auto contexts = [](const std::optional<JobStep>& step) {
    return total(step.value().grant.contexts).count;
  };
  CHECK(contexts(start_job_step(job, {Slots{8}})) == 4);

  auto first = start_job_step(job, {Slots{4}});
  const auto second = start_job_step(job, {Slots{4}});
  CHECK(contexts(first) == 2);
  CHECK(contexts(second) == 2);
  CHECK_FALSE(start_job_step(job, {Slots{2}}));
  CHECK(contexts(start_job_step(job, {.ranks = Slots{2}, .needs_fabric = false})) == 0);
  first.reset();
  CHECK(contexts(start_job_step(job, {Slots{2}})) == 1);
  CHECK_FAILS(start_job_step(job, {.ranks = Slots{5}, .shares_contexts = false}),
              "5 ranks need 5 contexts with sharing turned off, and this job has 4");
}

TEST_CASE("each half of a grant on two units names its own") {
  const test::ScratchDirectory scratch;
  const Grant job{.claim = {Slots{8}},
                  .family = family_of("ib_qib"),
                  .contexts = {{0, Contexts{4}}, {1, Contexts{4}}},
                  .tempdir = scratch.path};
  const auto first = start_job_step(job, {Slots{4}});
  CHECK(first.value().grant.contexts == ContextsByUnit{{0, Contexts{4}}});
  CHECK(start_job_step(job, {Slots{4}}).value().grant.contexts == ContextsByUnit{{1, Contexts{4}}});
}

}  // namespace berth
