#!/usr/bin/env bash
# Each kind of node's adapters, and its cores.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

# adapter NAME DRIVER PCI_BUS [FILE=VALUE...]: laid out as the kernel does, with one active port.
adapter() {
  local pci=$BERTH_SYSFS/devices/pci0000:00/0000:$3:00.0 setting
  local device=$pci/infiniband/$1
  mkdir -p "$device/ports/1" "$BERTH_SYSFS/class/infiniband" "$BERTH_SYSFS/bus/pci/drivers/$2"
  ln -s "../../../bus/pci/drivers/$2" "$pci/driver"
  ln -s ../.. "$device/device"
  ln -s "$device" "$BERTH_SYSFS/class/infiniband/$1"
  for setting in 'ports/1/state=4: ACTIVE' 'ports/1/phys_state=5: LinkUp' "${@:4}"; do
    echo "${setting#*=}" >"$device/${setting%%=*}"
  done
}
new_node() { rm -rf "${BERTH_SYSFS:?}"/* "$BERTH_HOME"; }
# The variables of a new grant, without berth's own.
granted() {
  berth agent reserve "$@" >/dev/null
  berth agent env "$1" --json | jq -j 'to_entries[] | select(.key | test("UNIT|MAX|DEVICES")) | "\(.key)=\(.value) "' | xargs
}
cores() { berth agent reserve "$@" --json | jq -c .cores; }
diagnosis() { berth doctor || true; }
sixteen=(nctxts=16 nfreectxts=16)
export HWLOC_SYNTHETIC='package:2 core:16 pu:1'

adapter qib0 ib_qib 10 "${sixteen[@]}" device/numa_node=1 device/local_cpulist=16-31
adapter qib1 ib_qib 20 "${sixteen[@]}" device/numa_node=0 device/local_cpulist=0-15
same "$(granted a --ranks 2) $(cores a --ranks 2)" 'IPATH_UNIT=0 PSM_SHAREDCONTEXTS_MAX=2 [16,17]'
same "$(granted b --ranks 2) $(cores b --ranks 2)" 'IPATH_UNIT=1 PSM_SHAREDCONTEXTS_MAX=2 [0,1]'
same "$(granted c --ranks 2 --cpus 8-9) $(cores c --ranks 2)" 'IPATH_UNIT=1 PSM_SHAREDCONTEXTS_MAX=2 [8,9]'
exits 1 'needs 2 cores, and 1 of 2 are free' berth agent reserve d --ranks 2 --cpus 9,10
exits 2 '--cpus is "3-"' berth agent reserve d --ranks 2 --cpus 3-
rm -r "$BERTH_HOME"
same "$(granted all --ranks 32)" 'PSM_SHAREDCONTEXTS_MAX=32'

new_node
adapter qib0 ib_qib 10 "${sixteen[@]}" 'ports/1/state=1: DOWN' 'ports/1/phys_state=2: Polling'
adapter qib1 ib_qib 11 "${sixteen[@]}" 'ports/1/state=2: INIT'
exits 1 'no adapter here has an active port' berth agent reserve a --ranks 2
exits 1 '' berth doctor
holds "$(diagnosis)" 'FAULT  link: qib0 has no link.'
holds "$(diagnosis)" 'FAULT  link: qib1 has a link, but no subnet manager'
adapter qib2 ib_qib 12 nctxts=16 nfreectxts=2
same "$(granted a --ranks 8)" 'IPATH_UNIT=2 PSM_SHAREDCONTEXTS_MAX=2'
exits 1 'needs 1 context, and 0 of 16 are free' berth agent reserve b --ranks 2

new_node
adapter mlx5_0 mlx5_core 05
same "$(berth probe --json | jq -c .units) $(granted a --ranks 4)" '[] '
adapter opap16s0 hfi1 10 nctxts=32 nfreectxts=32 'ports/1/state=1: DOWN'
adapter opap59s0 hfi1 3b nctxts=32 nfreectxts=32
same "$(granted b --ranks 16)" 'HFI_UNIT=1 PSM2_MAX_CONTEXTS_PER_JOB=16'
holds "$(diagnosis)" 'opap59s0 has been renamed, and PSM looks for hfi1_1'

new_node
adapter ipath0 ib_ipath 10 device/nports=4 device/unit=1
same "$(granted a --ranks 8)" 'IPATH_UNIT=1 PSM_SHAREDCONTEXTS_MAX=2'
exits 1 'needs 3 contexts with sharing turned off, and 2 of 4 are free' \
  env PSM_SHAREDCONTEXTS=NO berth agent reserve b --ranks 3
exits 1 '8 ranks need 8 contexts with sharing turned off' env PSM_SHAREDCONTEXTS=0 berth agent env a
same "$(granted b --ranks 2 --no-sharing)" 'IPATH_UNIT=1 PSM_SHAREDCONTEXTS_MAX=2'
holds "$(ulimit -l 64 && diagnosis)" 'FAULT  locked memory: the limit is 64kb'
holds "$(BERTH_SCRATCH=absent diagnosis)" 'FAULT  scratch'

# This machine's own cores are those inside the caller's affinity.
new_node
unset HWLOC_SYNTHETIC
last=$(taskset -cp $$ | grep -oE '[0-9]+$')
same "$(taskset -c "$last" berth probe --json | jq .cores)" 1
