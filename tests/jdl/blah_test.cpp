#include "jdl/blah.hpp"

#include <fmt/format.h>

#include "tests/support/checks.hpp"

namespace berth::jdl {
namespace {

std::string filtered(Dialect dialect, std::string_view terms, std::string_view own_lines) {
  return replace_marker(
             fmt::format("#PBS -l berth_cerequirements={0}\n#SBATCH --berth-cerequirements={0}\n{1}", terms,
                         own_lines),
             dialect)
      .script;
}

}  // namespace

TEST_CASE("the marker's geometry wins over BLAH's own lines") {
  CHECK(filtered(Dialect::pbs, "blah_opt_mpinodes:4+nodes:3+ppn:8",
                 "#PBS -q a\n#PBS -l nodes=4\nrun\n#PBS -l nodes=9\n") ==
        "#PBS -l nodes=3:ppn=8\n#PBS -W x=NMATCHPOLICY:EXACTNODE\n#PBS -q a\nrun\n#PBS -l nodes=9\n");
  CHECK(filtered(Dialect::slurm, "GlueHostMainMemoryRAMSize_Min:2400+PPN:8+blah_opt_mpinodes:24",
                 "#SBATCH -p a\n#SBATCH -n 24\n") ==
        "#SBATCH --nodes=3-3 --ntasks=24\n#SBATCH --ntasks-per-node=8\n#SBATCH --mem-per-cpu=100\n#SBATCH -p "
        "a\n");
  CHECK(filtered(Dialect::pbs, "blah_opt_mpinodes:24", "#PBS -l nodes=24\n") == "#PBS -l procs=24\n");
  CHECK(filtered(Dialect::pbs,
                 "GlueCEPolicyMaxWallClockTime_Min:90+GlueX:other+nodes_Max:2+blah_opt_mpinodes:24",
                 "#PBS -l nodes=3:ppn=8\n") ==
        "#PBS -l walltime=01:30:00\n# berth cannot honour GlueX.\n# berth cannot honour nodes_Max.\n#PBS -l "
        "nodes=3:ppn=8\n");
}

TEST_CASE("a bad marker is refused, and a script without one is left alone") {
  CHECK_FAILS(filtered(Dialect::pbs, "nodes:other", ""), "nodes in CERequirements is not a whole number");
  CHECK_FAILS(filtered(Dialect::pbs, "nodes:0", ""), "nodes == 0 is out of range");
  CHECK_FAILS(filtered(Dialect::pbs, "a b:1", ""), "is not a term");
  CHECK_FAILS(filtered(Dialect::pbs, "ppn:8+blah_opt_mpinodes:20", ""),
              "CpuNumber = 20 contradicts ppn == 8");
  CHECK_FAILS(filtered(Dialect::pbs, "nodes:2", "#PBS -l nodes=1:gpus=2\n"), "GPUNumber is not supported");
  const std::string script = "#!/bin/sh\r\n#PBS -l nodes=2\nrun\n#PBS -l berth_cerequirements=nodes:3\n\xFF";
  CHECK(replace_marker(script, Dialect::pbs).script == script);
}

}  // namespace berth::jdl
