#!/usr/bin/env bash
# What ends with a job: its processes, its scratch files and its MPI's shared memory.
own_mounts=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

export HWLOC_SYNTHETIC='core:8 pu:1'
tempdir() { berth agent env "$1" --json | jq -r .TMPDIR; }
# in_job JOB SCRIPT
in_job() { sh -c "$(berth agent env "$1"); exec sh -c \"\$0\"" "$2"; }
shared_files() { find /dev/shm -mindepth 1 -printf '%f\n' | sort | xargs; }

# Two jobs of one user, each with a process that holds a segment, and with one that nobody holds.
for job in a b; do
  berth agent reserve $job --ranks 2 >/dev/null
  in_job $job "touch /dev/shm/psm_shm.closed-$job; exec 5>/dev/shm/psm_shm.open-$job
    setsid sh -c 'env -i sleep 1000 & echo \$\$ \$! >$job.pids; wait' &"
  eventually test -s $job.pids
  sleep 0.05
done
touch /dev/shm/notes
berth agent release b
read -ra pids <b.pids
gone "${pids[0]}"
gone "${pids[1]}"
read -ra pids <a.pids
kill -0 "${pids[@]}"
same "$(shared_files)" 'notes psm_shm.closed-a psm_shm.closed-b psm_shm.open-a'
# The shell that calls it from inside the job is spared.
same "$(in_job a 'berth agent release a; echo alive')" alive
same "$(shared_files)" notes
rm /dev/shm/notes

# A mount is not entered, even one of the same file system, and the grant is freed all the same.
berth agent reserve c --ranks 8 >/dev/null
scratch=$(tempdir c)
mkdir -p precious "$scratch/deep/data" "$scratch/other"
mount --bind precious "$scratch/deep/data"
mount -t tmpfs none "$scratch/other"
touch precious/file "$scratch/deep/junk" "$scratch/other/file"
exits 2 'Look in it for a mount' berth agent release c
[[ -e precious/file && -e $scratch/other/file && ! -e $scratch/deep/junk ]]
exits 1 'has no grant' berth agent env c
umount "$scratch/deep/data" "$scratch/other"
mount --bind precious "$scratch"
exits 0 'Look in it for a mount' berth agent sweep
[[ -e precious/file ]]
umount "$scratch"
berth agent sweep >/dev/null
same "$(ls "$TMPDIR")" ''

# Root removes only what the job's user could. This needs real root.
if chown nobody precious 2>/dev/null; then
  berth agent reserve d --ranks 1 --user nobody >/dev/null
  scratch=$(tempdir d)
  same "$(stat -c '%U %a' "$scratch")" 'nobody 700'
  install -d -o daemon -m 755 "$scratch/moved-in"
  touch "$scratch/moved-in/file"
  in_job d 'echo $$ >root.pid; exec sleep 1000' &
  eventually test -s root.pid
  exits 2 "another user's files" berth agent release d
  [[ -e $scratch/moved-in/file ]]
  kill "$(cat root.pid)"
  rm -r "$scratch"
fi

# Open MPI's real segments, in two jobs of the queue that are killed outright.
unset HWLOC_SYNTHETIC
mpicc.openmpi -x c -o stay - <<<'#include <mpi.h>
#include <unistd.h>
int main(void) { MPI_Init(0, 0); return pause(); }'
up_with 'n[1-2] np=2'
segments() { [[ $(find /dev/shm -name 'vader_segment.*' | wc -l) == "$1" ]]; }
launch='mpirun.openmpi --allow-run-as-root --oversubscribe --host localhost --mca pml ob1 --mca btl self,vader -np 2 ./stay'
older=$(submit "$launch" -l nodes=1:ppn=2)
eventually segments 2
kept=$(shared_files)
younger=$(submit "$launch" -l nodes=1:ppn=2)
eventually segments 4
qsig -s KILL "$younger"
exits 1 '' berth wait "$younger"
same "$(shared_files)" "$kept"
qdel -W 0 "$older"
exits 1 '' berth wait "$older"
same "$(shared_files)$(ls "$TMPDIR")" ''

# Nor does a JDL job's own clean-up enter a mount.
echo "Executable = \"/bin/sh\"; Arguments = \"-c 'mkdir data && mount --bind $work/precious data'\"; CpuNumber = 2;" >mounts.jdl
berth wait "$(berth jdl submit mounts.jdl)"
[[ -e precious/file ]]
umount .berth-job.*/data
