#include "base/text.hpp"
#include "queue/engines/slurm/stream_files.hpp"
#include "queue/job_environment.hpp"
#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("output files get Torque's names") {
  const JobAttributes attributes{
      .name = "a/b", .output_path = "/work/", .error_path = "/log/${PBS_JOBNAME}.$PBS_JOBID"};
  Job job = new_job(job_key(12), false, {}, {});
  apply(attributes, job);
  CHECK(job.output_path == "/work/a_b.o12");
  CHECK(job.error_path == "/log/a_b." + job.id);
  Job member = new_job(job_key(12, 0), false, {}, {});
  apply(attributes, member);
  CHECK(member.output_path == "/work/a_b.o12-0");
}

TEST_CASE("slots are listed as Torque lists them") {
  CHECK(number_ranges({0, 1, 2, 3, 6, 8, 9}) == "0-3,6,8-9");
  CHECK(node_file_text({.hosts = {{"b", Slots{2}}, {"a", Slots{1}}}}) == "b\nb\na\n");
}

TEST_CASE("ids and array ranges") {
  CHECK(parse_job_id("12[3].head.example").value().key == job_key(12, 3));
  CHECK(parse_job_id("12[].head").value().key == job_key(12));
  for (const char* const id : {"", "x", "12[", "12[-1]", "12[3]x", "99999999999999999999"})
    CHECK_FALSE(parse_job_id(id));

  const ArrayRequest array = parse_array_request("7,1-3,2%2");
  CHECK(array.indices == std::vector<ArrayIndex>{1, 2, 3, 7});
  CHECK(array.slot_limit == 2);
  for (const char* const range : {"3-1", "1-", "a", "1%0", "0-9999999"})
    CHECK_THROWS(parse_array_request(range));
}

TEST_CASE("a dependency is met, pending or impossible") {
  const auto state = [](std::string_view text, const Progress& target) {
    return fulfilment(parse_depend_list(text).after.at(0), target);
  };
  const Progress running{.started = 1};
  const Progress failed{.started = 1, .ended = 1};
  const Progress deleted{.ended = 1, .deleted = 1};
  CHECK(state("after:1", running) == Fulfilment::met);
  CHECK(state("after:1", deleted) == Fulfilment::impossible);
  CHECK(state("afterok:1", running) == Fulfilment::pending);
  CHECK(state("afterok:1", failed) == Fulfilment::impossible);
  CHECK(state("afternotok:1", failed) == Fulfilment::met);
  CHECK(state("afterany:1", deleted) == Fulfilment::met);

  const Progress array{.total = 5, .started = 4, .succeeded = 2, .ended = 3};
  CHECK(state("afterokarray:1[]", array) == Fulfilment::impossible);
  CHECK(state("afterokarray:1[][2]", array) == Fulfilment::met);
  CHECK(state("afterokarray:1[][4]", array) == Fulfilment::pending);
  CHECK_FAILS(parse_depend_list("syncwith:1"), "\"syncwith:1\" is not supported");
}

TEST_CASE("an output path's variables expand as in a shell") {
  const Environment environment = {
      {"A", "12.head.example"}, {"EMPTY", ""}, {"DOLLAR", "$A"}, {"SPACED", "a *"}};
  const auto expanded = [&](std::string_view pattern) {
    return expand_variables(pattern, stream_variables({}, environment));
  };
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"$A-${A}x", "12.head.example-12.head.examplex"},
      {"${A%%.*} ${A%.*} ${A#*.} ${A##*.} ${A%x}", "12 12.head head.example example 12.head.example"},
      {"${#A}", "15"},
      {"${EMPTY:-x}|${EMPTY-x}|${UNSET-x}|${UNSET:=${A%%.*}}", "x||x|12"},
      {"${EMPTY:+x}|${EMPTY+x}|${UNSET+x}", "|x|"},
      {"$DOLLAR $SPACED \\$A it's\\ $", "$A a * $A it's\\ $"}};
  for (const auto& each : cases) {
    CHECK(expanded(each.first).text == each.second);
    CHECK(expanded(each.first).unexpanded.empty());
  }
  for (const std::string kept : {"$UNSET", "${UNSET%x}", "$(echo $A)", "$((1+2))", "${A:1}", "${A", "${}"}) {
    CHECK(expanded(kept).text == kept);
    CHECK(expanded(kept).unexpanded == std::vector{kept});
  }

  test::Dice dice(1);
  constexpr std::string_view letters = "$$\\{}()A%#:-`/";
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    while (!dice.one_in(12)) text += letters[static_cast<std::size_t>(dice.between(0, letters.size() - 1))];
    CHECK(expanded(literal_pattern(text)).text == text);
    CHECK_NOTHROW(expanded(text));
  }
}

TEST_CASE("an output path is completed when the job starts") {
  Job job = new_job(job_key(12, 3), false, {}, {});
  apply({.name = "first", .output_path = "$HOME/", .error_path = "/${PBS_JOBID%%.*}.$PBS_NP"}, job,
        {{"HOME", "/h"}});
  CHECK(job.output_path == "/h/first.o12-3");
  apply({.name = "second"}, job);
  expand_stream_paths(job, {{"HOME", "/h"}, {"PBS_NP", "8"}});
  CHECK(job.output_path == "/h/first.o12-3");
  CHECK(job.error_path == "/12[3].8-3");
}

TEST_CASE("Slurm gets an output file's final name, or else a provisional one beside it") {
  const auto pattern = [](const std::string& path, const std::string& array = "") {
    return slurm::file_pattern(
        'o', {.name = "a%b"},
        {.attributes = {.output_path = path}, .array = array, .environment = {{"TAG", "5%"}}});
  };
  CHECK(pattern("/w/${PBS_JOBID%%.*}.$TAG") == "/w/%j.5%%");
  CHECK(pattern("/w/$PBS_JOBID", "1-2") == "/w/%A[%a].slurm-%a");
  CHECK(pattern("/w/$TAG/on$PBS_NUM_NODES/log") == "/w/5%%/a%%b.o%j");
}

}  // namespace berth
