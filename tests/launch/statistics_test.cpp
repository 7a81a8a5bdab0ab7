#include "launch/statistics.hpp"

#include "tests/support/checks.hpp"

namespace berth::launch {
namespace {

std::string statistics_for(Statistic kind, const std::vector<std::string>& records) {
  std::vector<RankStatistics> ranks;
  ranks.reserve(records.size());
  for (const std::string& record : records) ranks.push_back({"n1", parse_runtime_statistics(record)});
  return statistics_text({kind}, ranks);
}

}  // namespace

TEST_CASE("a plain -M shows messages, memory and time") {
  CHECK(parse_statistics("") == std::set{Statistic::mpi, Statistic::memory, Statistic::time});
  CHECK(parse_statistics("time,memory") == std::set{Statistic::memory, Statistic::time});
  CHECK(parse_statistics("all").size() == 7);
}

TEST_CASE("time in MPI is shown by function and by rank, the costliest first") {
  CHECK(
      statistics_for(Statistic::time,
                     {"peers=1 time:MPI_Send=10,500000000 time:MPI_Recv=2,1000000000 time:other=7,2000000000",
                      "peers=0", "time:MPI_Recv=3,1500000000 peers=1 "}) ==
      "MPIRUN: Time in MPI, summed over the ranks\n"
      "MPIRUN:   function  calls   seconds  share       max  @ rank\n"
      "MPIRUN:   MPI_Recv      5  2.500000  50.0%  1.500000       2\n"
      "MPIRUN:   MPI_Send     10  0.500000  10.0%  0.500000       0\n"
      "MPIRUN:   other         7  2.000000  40.0%  2.000000       0\n"
      "MPIRUN: Seconds in MPI, for each rank\n"
      "MPIRUN:   rank     total  MPI_Recv  MPI_Send     other\n"
      "MPIRUN:   0     3.500000  1.000000  0.500000  2.000000\n"
      "MPIRUN:   2     1.500000  1.500000         -         -\n"
      "MPIRUN: time unavailable for rank 1: berth's MPI_Finalize has reported no calls\n");
}

TEST_CASE("functions that the tables have no room for count as other, but not one rank's costliest") {
  std::string worker;
  for (int number = 10; number < 35; ++number) worker += "time:f" + std::to_string(number) + "=1,1000000000 ";
  const std::string text = statistics_for(Statistic::time, {"time:master=1,1500000000", worker, worker});
  CHECK(text.find("MPIRUN:   f29           2   2.000000   3.9%  1.000000       1\n"
                  "MPIRUN:   other        11  11.500000  22.3%  5.000000       1\n") != std::string::npos);
  CHECK(
      text.find("rank      total    master       f10       f11       f12       f13       f14      other\n") !=
      std::string::npos);
  CHECK(text.ends_with("25.000000         -  1.000000  1.000000  1.000000  1.000000  1.000000  20.000000\n"));
}

TEST_CASE("damaged words in a rank's record are skipped") {
  for (const std::string& word : std::vector<std::string>{
           "time:", "time:=1,1", "time:f", "time:f=", "time:f=1", "time:f=1,", "time:f=,1", "time:f=1,2,3",
           "time:f=-1,1", "time:f=1,-1", "time:f=0,0", "time:f=1,1e9", "time:f=1,99999999999999999999",
           "time:\033[2J=1,1", "time:\xff=1,1", "time:" + std::string(65, 'f') + "=1,1", "peers", "peers=-1",
           "eager_count=9223372036854775807"}) {
    CAPTURE(word);
    const RuntimeStatistics read = parse_runtime_statistics("first=1 " + word + " time:last=2,3");
    CHECK(read.counters == Counters{{"first", 1}});
    REQUIRE(read.times.size() == 1);
    CHECK(read.times.at("last").calls == 2);
  }
}

TEST_CASE("no time at all, and more than an integer holds, still make a table") {
  CHECK(statistics_for(Statistic::time, {"time:f=1,0"}).find("0.000000   0.0%") != std::string::npos);
  const std::string huge = "time:f=1,4000000000000000000";
  CHECK(statistics_for(Statistic::time, {huge, huge, huge}).find("3  12000000000.000000  100.0%") !=
        std::string::npos);
}

TEST_CASE("peak memory is shown for each rank that has ended by itself") {
  const std::vector<RankStatistics> ranks{{.node = "a", .peak_memory = Bytes{3 << 19}},
                                          {.node = "a"},
                                          {.node = "b", .peak_memory = Bytes{1 << 30}}};
  CHECK(statistics_text({Statistic::memory}, ranks) ==
        "MPIRUN: Peak resident bytes (min=1572864 @ 0, max=1073741824 @ 2, med=1572864)\n"
        "MPIRUN: rank 0 on a had a peak of 1.5 MiB resident\n"
        "MPIRUN: rank 2 on b had a peak of 1024.0 MiB resident\n"
        "MPIRUN: memory unavailable for rank 1: the job was ended first\n");
}

}  // namespace berth::launch
