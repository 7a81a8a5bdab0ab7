#!/usr/bin/env bash
# Ranks in namespaces of their own, behind wrappers, and in programs that others may not inspect.
# shellcheck disable=SC2016 # The ranks expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

runtime=$build/tests/runtime
in_user=(unshare --user --map-current-user)
in_pids=(unshare --user --map-root-user --pid --fork --mount-proc)
"${in_pids[@]}" true || { echo 'skipped: this user cannot make namespaces' && exit 77; }
# routes COMMAND...: how the ranks moved long messages.
routes() { "$@" "$runtime/neighbours" | cut -d' ' -f1 | xargs; }

for launcher in mpirun mpiexec.hydra; do
  same "$(routes $launcher -np 3 "${in_user[@]}")" 'ring ring ring'
  # Each rank has pid 1, and its buffer at the same address as the others.
  same "$(routes $launcher -np 3 "${in_pids[@]}" setarch -R)" 'ring ring ring'
  $launcher -np 3 "${in_pids[@]}" "$runtime/shmem/with_mpi" S+M+s+m
done
same "$(routes mpirun -np 2 "${in_pids[@]}" sh -c 'mount -t tmpfs none /proc && exec "$0"')" 'ring ring'
exits 1 'rank 1 on' mpirun -np 2 "${in_pids[@]}" "$runtime/misbehave" deadlock
holds "$(mpirun -np 2 -M "${in_user[@]}" "$runtime/traffic" 2>&1)" 'Eager'

# berth's launcher also bridges network namespaces, and those of its virtual nodes.
up_with 'n[1-2] np=2'
in_job() { output "$(submit "$1" -V -l nodes=2:ppn=2)"; }
same "$(in_job "mpirun ${in_pids[*]} --net --ipc --uts $runtime/neighbours" | xargs)" 'ring 0 ring 0 ring 0 ring 0'
fails 'another network namespace' mpiexec.hydra -np 2 "${in_user[@]}" --net "$runtime/neighbours"

# A program that its user cannot read is not dumpable. Without capabilities, root is such a user.
install -m 111 "$runtime/neighbours" unreadable
powerless=()
if ((EUID == 0)); then powerless=(setpriv --bounding-set=-all --inh-caps=-all); fi
same "$(mpirun -np 2 "${powerless[@]}" env ./unreadable | cut -d' ' -f1 | xargs)" 'ring ring'

# Under Yama a rank must let in mpirun's descendants, and not those of a wrapper or of its virtual node's launcher.
said=$(in_job "mpirun sh -c '$runtime/neighbours; true' & wait; echo \"- \$!\"")
same "$(wc -l <<<"$said") $(cut -d' ' -f2 <<<"$said" | uniq | wc -l)" '5 1'
said=$(mpiexec.hydra -np 2 sh -c '"$0"; echo "- $PPID"' "$runtime/neighbours")
same "$(wc -l <<<"$said") $(cut -d' ' -f2 <<<"$said" | uniq | wc -l)" '4 1'
