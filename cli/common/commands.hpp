#pragma once

#include "cli/common/command_line.hpp"

// Each takes the arguments after its name and returns the exit status. main turns an exception into one.
namespace berth::cli {

int agent(const Arguments& arguments);
int agent_launch(const Arguments& arguments);
int agent_rank(const Arguments& arguments);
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
int top(const Arguments& arguments);
int up(const Arguments& arguments);
int wait(const Arguments& arguments);
int why(const Arguments& arguments);

int pbsdsh(const Arguments& arguments);
int pbsnodes(const Arguments& arguments);
int qalter(const Arguments& arguments);
int qdel(const Arguments& arguments);
int qhold(const Arguments& arguments);
int qrls(const Arguments& arguments);
int qrun(const Arguments& arguments);
int qsig(const Arguments& arguments);
int qstat(const Arguments& arguments);
int qsub(const Arguments& arguments);

int checkjob(const Arguments& arguments);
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
int mpifort(const Arguments& arguments);
int mpirun(const Arguments& arguments);
int mpirun_lsf(const Arguments& arguments);
int tmrsh(const Arguments& arguments);

}  // namespace berth::cli
