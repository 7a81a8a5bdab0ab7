#!/usr/bin/env bash
# Which MPI a job runs on: by what its program is linked to, or by its hosts under mpirun.lsf.
# shellcheck disable=SC2016 # The ranks expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

program=$source_dir/tests/runtime/identify.c
mpicc.openmpi "$program" -o for-openmpi
mpicc.mpich "$program" -o for-mpich
mpicc.mpich -DNEEDS_EXTENSION "$program" -o needs-mpich
mpicc.openmpi -DNEEDS_EXTENSION "$program" -o needs-openmpi
node=$(hostname -s)
quietly() { sorted "$@" 2>errors; }

on_berth="0/2 berth $node - - 1/2 berth $node - - "
for mpi in mpich openmpi; do same "$(quietly mpirun -np 2 ./for-$mpi) $(<errors)" "$on_berth"; done
same "$(quietly mpirun -np 2 ./needs-openmpi)" "0/2 Open $node - - 1/2 Open $node - -"
same "$(<errors)" 'mpirun: ./needs-openmpi needs MPIX_Query_cuda_support, which berth lacks, so it runs under mpirun.openmpi.'
same "$(quietly mpirun -np 2 ./needs-mpich)" "0/2 MPICH $node - - 1/2 MPICH $node - -"
same "$(<errors)" 'mpirun: ./needs-mpich needs MPIX_Query_cuda_support, which berth lacks, so it runs under mpiexec.hydra.'
same "$(quietly mpirun -np 2 env A=b nice -n 1 ./needs-openmpi)" "0/2 Open $node - - 1/2 Open $node - -"
same "$(quietly mpirun -mpi mpich ./for-mpich) $(<errors)" "0/1 MPICH $node - - "

# A program gets berth behind a script that sets its own path, with a DT_RPATH, and through dlopen.
system=$(dirname "$(ldd for-openmpi | awk '/libmpi.so.40/ { print $3 }')")
printf '#!/bin/sh\nLD_LIBRARY_PATH=%s "$@"\n' "$system" >script
chmod +x script
cat >loader.c <<'EOF'
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char** argv) {
  char text[8192];
  ((int (*)(char*, int*))dlsym(dlopen(argv[1], RTLD_NOW), "MPI_Get_library_version"))(text, &argc);
  printf("%.5s\n", text);
}
EOF
cc loader.c -o loader
for mpi in mpich openmpi; do
  mpicc.$mpi "$program" -Wl,--disable-new-dtags,-rpath,"$system" -o rpath-$mpi
  for command in "./script ./for-$mpi" ./rpath-$mpi "-mpi berth ./rpath-$mpi"; do
    # shellcheck disable=SC2086 # The command is several words.
    same "$(quietly mpirun -np 2 $command) $(<errors)" "$on_berth"
  done
done
for library in libmpich.so libmpi.so.40 "$(realpath "$system/libmpi.so.40")"; do same "$(mpirun ./loader "$library")" berth; done
mpicc.mpich -DNEEDS_EXTENSION "$program" -Wl,--disable-new-dtags,-rpath,"$system" -o rpath-needs-mpich
holds "$(mpirun --explain ./rpath-needs-mpich)" 'mpi: mpich, because ./rpath-needs-mpich needs MPIX_Query_cuda_support'
# A binding that refers to Open MPI's calls for fault tolerance loads. If it asks whether they exist, they do not.
for pair in :found '__attribute__((weak)):none'; do
  mpicc.openmpi -shared -fPIC -o binding.so -x c - -x none -Wl,--no-as-needed <<<"${pair%:*} int MPIX_Comm_revoke();
    void* volatile address = MPIX_Comm_revoke;
    int MPI_Get_library_version(char* text) { __builtin_strcpy(text, address ? \"found\" : \"none\"); return 0; }"
  same "$(mpirun ./loader ./binding.so)" "${pair#*:}"
done
# The audit module steps aside for a library that glibc could not load beside it.
echo '__attribute__((tls_model("initial-exec"))) __thread char cache[8192]; char* own(void) { return cache; }' >allocator.c
cc -shared -fPIC allocator.c -o liballocator.so
mpicc.openmpi "$program" -Wl,--no-as-needed "$work/liballocator.so" -o with-allocator
same "$(quietly mpirun -np 2 sh -c ./with-allocator) $(<errors)" "$on_berth"
# Open MPI's launcher gets its own options, and its ranks follow berth's.
same "$(mpirun -mpi openmpi --mca mpi_warn_on_fork 0 --map-by node:PE=1 printenv OMPI_MCA_mpi_warn_on_fork OMP_NUM_THREADS | xargs)" '0 1'
# -mpi wins, also inside a rank of another mpirun.
same "$(quietly mpirun ./script mpirun -mpi openmpi -np 2 ./script ./for-openmpi)" "0/2 Open $node - - 1/2 Open $node - -"

# A program with code for a GPU keeps its own MPI, unless that is berth.
echo '__attribute__((section(".nv_fatbin"), used)) static const char kernel[] = "";' >kernel.c
mpicc.openmpi "$program" kernel.c -o gpu-openmpi
mpicc "$program" kernel.c -o gpu-berth
exits 0 './gpu-openmpi may pass buffers on a GPU, which berth does not take, so it runs under' mpirun ./gpu-openmpi
same "$(quietly mpirun -np 2 ./gpu-berth) $(<errors)" "$on_berth"

# An Open MPI program that escapes berth's library runs as one job, or not at all.
printf '#!/bin/sh\nunset LD_AUDIT LD_LIBRARY_PATH\nOMPI_MCA_pml=ob1 ./for-openmpi >>singletons\nexit 0\n' >script
exits 1 $'which needs its own launcher to form one job.\n        Add -mpi openmpi.' mpirun -np 2 ./script
exits 0 'start Open MPI programs with mpirun -mpi openmpi' mpirun -mpi mpich -np 2 ./script <>"$endless_input"
same "$(<singletons)" ''
mpirun -mpi openmpi -np 2 ./script
mpirun -np 1 ./script
same "$(cut -d' ' -f1 singletons | sort | xargs)" '0/1 0/2 1/2'

# A rank that cannot start ends the job, and leaves no other waiting in MPI_Init.
printf '#!/absent/interpreter\n' >unstartable
chmod +x unstartable
for mpi in mpich openmpi; do fails unstartable mpirun -mpi $mpi -np 1 ./for-$mpi : -np 1 ./unstartable; done

# C++ programs run on berth too, unless they use the classes that MPI 3.0 removed.
printf '#include <mpi.h>\nint main() { MPI::Init(); MPI::Finalize(); }\n' >classes.cpp
for pair in mpich:libmpichcxx.so.12 openmpi:libmpi_cxx.so.40; do
  "mpicxx.${pair%:*}" classes.cpp -o classes
  exits 0 "./classes needs MPI's C++ bindings, which berth lacks, so it runs under" mpirun ./classes
  "mpicxx.${pair%:*}" -Wl,--no-as-needed "$program" -o from-mpicxx
  holds "$(readelf -d from-mpicxx)" "${pair#*:}"
  same "$(quietly mpirun -np 2 ./from-mpicxx) $(<errors)" "$on_berth"
done

same "$(mpirun --explain -np 3 ./for-mpich)" "mpi: berth, because ./for-mpich is linked to MPICH, and berth has all that it needs
$node: ranks 0-2, on this machine"
holds "$(mpirun --explain ./needs-openmpi)" $'which berth lacks\nlauncher: '

# Several programs share one MPI, and the options go with them.
same "$(quietly mpirun -np 1 ./for-mpich : -np 1 -env IPATH_UNIT 7 ./needs-mpich)" "0/2 MPICH $node - - 1/2 MPICH $node 7 -"
same "$(quietly mpirun -x 'IPATH_UNIT=$(a);b' -np 1 ./needs-openmpi : -np 1 -wdir / "$work/for-openmpi")" \
  "0/2 Open $node \$(a);b - 1/2 Open $node \$(a);b -"
holds "$(quietly mpirun -l ./needs-mpich)" '[0] 0/1 MPICH'
exits 2 'the programs need different MPIs' mpirun -np 1 ./for-mpich : -np 1 ./needs-openmpi
exits 2 'the option -print-stats is not supported with the launcher of openmpi' mpirun -M ./needs-openmpi
exits 2 'no launcher for the MPI type "lam"' mpirun -mpi lam true

# Under any of them a rank has its own node's grant.
mkdir lsf
echo 'LSB_DEFAULT_PJLTYPE="lammpi openmpi mpich berth"' >lsf/lsf.conf
printf '%s\n' 'Begin Resource' 'RESOURCENAME TYPE' {lammpi,openmpi,mpich,berth}' Boolean' 'End Resource' >lsf/lsf.shared
printf '%s\n' 'Begin Host' 'HOSTNAME RESOURCES' 'n1 (lammpi openmpi mpich)' 'n2 (openmpi mpich berth)' 'n3 (berth)' \
  'n4 (lammpi)' 'End Host' >lsf/lsf.cluster.test
printf '%s\n' 'n1 np=4' 'n2 np=8' 'n3 np=4' 'n4 np=4' >nodes
stand_in "$BERTH_SYSFS"
berth up --nodes nodes --lsf lsf >/dev/null
in_job() { output "$(submit "$1 2>errors" -V -l "$2")" | sort | xargs; }
for pair in for-mpich:berth for-openmpi:berth needs-openmpi:Open needs-mpich:MPICH; do
  mpi=${pair#*:}
  same "$(in_job "mpirun ./${pair%:*}" nodes=n1:ppn=2+n2:ppn=1)" "0/3 $mpi n1 0 2 1/3 $mpi n1 0 2 2/3 $mpi n2 0 1"
done

# A limit of the user's must leave enough contexts for the ranks that do start.
for mpi in berth mpich; do
  in_job "PSM_SHAREDCONTEXTS_MAX=1 mpirun -mpi $mpi ./for-mpich <>$endless_input" nodes=n2:ppn=5+n1 >/dev/null 2>&1
  holds "$(<errors)" 'PSM_SHAREDCONTEXTS_MAX=1 is too low: that carries 4 ranks, and this node has 5.'
done
same "$(in_job 'PSM_SHAREDCONTEXTS_MAX=1 mpirun -ppn 1 ./for-mpich' nodes=n2:ppn=5+n1)" '0/2 berth n2 0 1 1/2 berth n1 0 1'

# mpirun.lsf takes the first type that all the job's hosts have, or the one that the queue chose.
same "$(in_job 'mpirun.lsf ./for-openmpi' nodes=n1+n2)" '0/2 Open n1 0 1 1/2 Open n2 0 1'
same "$(in_job 'mpirun.lsf printenv LSF_PJL_TYPE' nodes=n2+n3)" 'berth berth'
same "$(in_job 'mpirun.lsf ./for-mpich' nodes=n1+n2,mpi=mpich)" '0/2 MPICH n1 0 1 1/2 MPICH n2 0 1'
same "$(in_job "LSB_DEFAULT_PJLTYPE=mpich mpirun.lsf printenv LSF_PJL_TYPE <>$endless_input" nodes=n1+n2)" 'mpich mpich'
in_job 'mpirun.lsf true' nodes=n3+n4 &>/dev/null
holds "$(<errors)" 'no MPI type of LSB_DEFAULT_PJLTYPE (lammpi openmpi mpich berth) is on all of n3 and n4'

# A site adds a type.
printf '#!/bin/sh\necho "$LSF_PJL_TYPE $1 $(wc -l <"$2")"\nshift 2\nexec "$@"\n' >mpirun.lam
chmod +x mpirun.lam
printf '# Ours\r\nLAMMPI\t%s -np={np} {hostfile} {program}\r\n' "$work/mpirun.lam" >launchers
export BERTH_LAUNCHERS=$work/launchers
same "$(in_job 'mpirun.lsf printenv BERTH_NODE' nodes=n1:ppn=2+n4)" 'lammpi -np=3 3 n1'
echo 'rms prun {nodes} {program}' >>launchers
exits 2 'launchers:3: the placeholder in "{nodes}" is not supported' mpirun -mpi rms true
