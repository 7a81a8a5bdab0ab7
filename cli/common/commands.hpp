#pragma once

#include "cli/common/command_line.hpp"

// cli/ has every command: each parses its arguments, calls another module, and prints the result. All are one
// program, which acts on the name that it is called by. common/ has what the commands share. pbs/ and maui/
// have Torque's and Maui's commands, admin/ qmgr and its like, accounting/ the reports on ended jobs, mpirun/
// the launcher's, setup/ `berth setup`, and status/ `berth top` and `berth serve`.
//
// One qsub takes this path:
//  1. main.cpp finds the name in its table. If Torque is the engine, it runs Torque's own qsub instead.
//  2. pbs/qsub.cpp describes its options in a Usage, from which command_line.hpp parses them and makes
//     --help.
//  3. pbs/job_script.hpp reads the #PBS lines, and pbs/job_options.hpp gathers all options into a JobSpec.
//  4. qsub submits that to the engine (queue/engines/open_engine.hpp), and prints the job's id.
//
// These always hold:
//  - Each function below takes the arguments after the command's name, and returns the exit status.
//  - A command reports a fault by throwing. main.cpp prints it, and exits as Torque's, Maui's or LSF's
//    command of that name would.
//  - An option that berth does not support is refused by name, and never ignored in silence.
namespace berth::cli {

int agent(const Arguments& arguments);
int agent_launch(const Arguments& arguments);
int agent_rank(const Arguments& arguments);
int agent_relay(const Arguments& arguments);
int agent_spawn(const Arguments& arguments);
int agent_die_with_parent(const Arguments& arguments);
int agent_serve(const Arguments& arguments);
int doctor(const Arguments& arguments);
int down(const Arguments& arguments);
int hook(const Arguments& arguments);
int jdl_command(const Arguments& arguments);
int place(const Arguments& arguments);
int policy(const Arguments& arguments);
int probe(const Arguments& arguments);
int queue(const Arguments& arguments);
int reload(const Arguments& arguments);
int sched(const Arguments& arguments);
int serve(const Arguments& arguments);
int setup(const Arguments& arguments);
int shellenv(const Arguments& arguments);
int simulate(const Arguments& arguments);
int thresholds(const Arguments& arguments);
int top(const Arguments& arguments);
int up(const Arguments& arguments);
int usage(const Arguments& arguments);
int wait(const Arguments& arguments);
int why(const Arguments& arguments);

int pbsdsh(const Arguments& arguments);
int pbsnodes(const Arguments& arguments);
int qalter(const Arguments& arguments);
int qdel(const Arguments& arguments);
int qhold(const Arguments& arguments);
int qrls(const Arguments& arguments);
int qrun(const Arguments& arguments);
int qdisable(const Arguments& arguments);
int qenable(const Arguments& arguments);
int qmgr(const Arguments& arguments);
int qstart(const Arguments& arguments);
int qstop(const Arguments& arguments);
int tracejob(const Arguments& arguments);
int qmove(const Arguments& arguments);
int qorder(const Arguments& arguments);
int qrerun(const Arguments& arguments);
int qselect(const Arguments& arguments);
int qsig(const Arguments& arguments);
int qstat(const Arguments& arguments);
int qsub(const Arguments& arguments);
// This is qsub under Moab's name, so it is defined in pbs/qsub.cpp.
int msub(const Arguments& arguments);

int canceljob(const Arguments& arguments);
int checkjob(const Arguments& arguments);
int checknode(const Arguments& arguments);
int diagnose(const Arguments& arguments);
int runjob(const Arguments& arguments);
int setspri(const Arguments& arguments);
int showbf(const Arguments& arguments);
int showconfig(const Arguments& arguments);
int showstats(const Arguments& arguments);
int releaseres(const Arguments& arguments);
int setres(const Arguments& arguments);
int showq(const Arguments& arguments);
int showres(const Arguments& arguments);
int showstart(const Arguments& arguments);

int bsub(const Arguments& arguments);
int mpicc(const Arguments& arguments);
int oshcc(const Arguments& arguments);
int oshcxx(const Arguments& arguments);
int mpicxx(const Arguments& arguments);
int mpicc_abi(const Arguments& arguments);
int mpicxx_abi(const Arguments& arguments);
int mpifort(const Arguments& arguments);
int mpirun(const Arguments& arguments);
int mpirun_lsf(const Arguments& arguments);
int tmrsh(const Arguments& arguments);

}  // namespace berth::cli
