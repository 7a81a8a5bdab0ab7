#!/usr/bin/env bash
# GPUs, licences and Torque's other requests, on the embedded queue.
# shellcheck disable=SC2016 # The jobs expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

are() { [[ $(states "${@:2}") == "$1" ]]; }

# Without a nodes file, the queue has the GPUs that NVML lets it open.
HWLOC_SYNTHETIC='core:4 pu:1' LD_LIBRARY_PATH=$build/tests/nvml berth up >/dev/null
exits 1 'the most that a node has is 2 GPUs' submit true -l nodes=1:gpus=3
same "$(output "$(submit 'echo $CUDA_VISIBLE_DEVICES' -l nodes=1:gpus=2)")" GPU-00000000,GPU-00000002
same "$(output "$(submit 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"' -v CUDA_VISIBLE_DEVICES=0)")" '[]'
berth down

# Without NVML, it has AMD's. Two queues on one machine share a GPU only when no other is free.
mkdir -p dev/dri
for node in 0 1; do
  mkdir -p "sys/class/kfd/kfd/topology/nodes/$node"
  printf 'simd_count 440\ndrm_render_minor %s\n' $((128 + node)) >"sys/class/kfd/kfd/topology/nodes/$node/properties"
  touch "dev/dri/renderD$((128 + node))"
done
same "$(berth probe --json | jq -c '.gpus | map(.maker)')" '["AMD","AMD"]'
other_queue_sees() (
  export BERTH_HOME=$work/other
  trap 'berth down --cancel' EXIT
  for gpus; do output "$(submit 'echo $ROCR_VISIBLE_DEVICES' -l "nodes=1:gpus=$gpus")"; done
)
holder=$(submit_held 'echo $ROCR_VISIBLE_DEVICES' -l nodes=1:gpus=1)
eventually are R "$holder"
theirs=$(other_queue_sees 1 2 | xargs)
touch go
same "$theirs" "$((1 - $(output "$holder"))) 0,1"
rm go
berth down

up_with 'n1 np=8 gpus=2' 'n2 np=8 gpus=3 scratch=100gb' 'n3 np=8 opsys=el9'
echo 'NODECFG[GLOBAL] GRES=matlab:3' >>maui.cfg
berth reload >/dev/null
visible='sh -c "echo \$BERTH_NODE=\$CUDA_VISIBLE_DEVICES=\$ROCR_VISIBLE_DEVICES"'

# Each node's processes see that node's GPUs. The bookings outlive the server.
first=$(submit_held true -l nodes=n1:gpus=1)
second=$(submit_held "mpirun $visible | sort; cat \$PBS_GPUFILE" -l nodes=2:gpus=1)
eventually are RR "$first" "$second"
holds "$(qstat -f "$second")" 'exec_gpus = n1-gpu/1+n2-gpu/0'
berth down
third=$(submit 'echo $CUDA_VISIBLE_DEVICES' -l nodes=1:gpus=3)
holds "$(berth why "$third")" '3 GPUs free'
holds "$(pbsnodes n2)" 'gpus = 3'

# A licence belongs to no node.
licensed=$(submit_held true -l gres=matlab:2)
waiting=$(submit true -l nodes=n3,gres=matlab:2)
holds "$(berth why "$waiting")" "It needs 2 of matlab, and 1 of the site's 3 are free. It waits for job ${licensed%%.*}."
exits 1 'needs 4 of matlab, and the site has 3' submit true -l gres=matlab:4
touch go
same "$(output "$second" | xargs)" 'n1=1=1 n2=0=0 n1-gpu1 n2-gpu0'
same "$(output "$third")" 0,1,2
berth wait "$first" "$licensed" "$waiting"

for request in host=n3 opsys=el9; do same "$(output "$(submit 'echo $BERTH_NODE' -l $request)")" n3; done
same "$(output "$(submit 'echo $BERTH_NODE' -l "arch=$(uname -m),opsys=linux,flags=RESTARTABLE")")" n1
exits 1 'host=n9, which is not a node' submit true -l host=n9
setres -n course -u "$(id -un)" -s +0:00:02 n2 >/dev/null
same "$(output "$(submit 'echo $BERTH_NODE' -l advres=course)")" n2
same "$(output "$(submit 'trap "echo warned; exit" USR1; sleep 600 & wait' -l walltime=10:00,signal=USR1@9:57)" | grep warned)" warned

# qorder and qrerun.
rm go
running=$(submit 'echo run; until [ -e go ]; do sleep 0.02; done' -l nodes=3:ppn=8)
has_run() { [[ -e $(field "$running" output_path) && $(grep -cx run "$(field "$running" output_path)") == "$1" ]]; }
eventually has_run 1
qrerun "$running"
eventually has_run 2
for name in a b c; do queued+=("$(submit "echo $name >>order" -l nodes=3:ppn=8)"); done
qorder "${queued[0]}" "${queued[2]}"
exits 170 'is running' qorder "$running" "${queued[0]}"
exits 170 'is not running' qrerun "${queued[0]}"
touch go
berth wait "$running" "${queued[@]}"
same "$(xargs <order)" 'c b a'
job=$(submit 'sleep 600' -r n)
eventually are R "$job"
exits 170 'not rerunnable' qrerun "$job"
