#!/usr/bin/env bash
# berth doctor and berth reload.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

echo 'n0[1-4] np=8' >nodes
cp "$source_dir/tests/maui_policy/campus.cfg" maui.cfg

exits 1 '' berth doctor --config maui.cfg
report=$(berth doctor --nodes nodes --config maui.cfg || true)
holds "$report" 'maui.cfg:6: RMPOLLINTERVAL is irrelevant'
holds "$report" 'maui.cfg:10: JOBNODEMATCHPOLICY is honoured'
holds "$report" 'maui.cfg:36: NODECFG PARTITION (2 times) is honoured'
same "$(berth doctor --config maui.cfg --json | jq -c '[.ok, (.findings[] | select(.support == "unsupported").line)]' || true)" \
  '[false,46]'
exits 0 'maui.cfg:46: BACKFILPOLICY is unsupported' berth up --nodes nodes --config maui.cfg
same "$(berth policy) $(showres --json | jq -c 'map(.name)')" 'exactnode ["debug","night"]'

job=$(submit true -h -q long)
printf 'BACKFILLPOLICY NONE\nRESERVATIONDEPTH deep\n' >maui.cfg
exits 2 'maui.cfg:2: RESERVATIONDEPTH' berth doctor
exits 2 'maui.cfg:2: RESERVATIONDEPTH' berth reload
same "$(berth policy) $(qstat -Q --json | jq length)" 'exactnode 3'

# From any directory. The job outlives its queue's line.
echo 'BACKFILLPOLICY NONE' >maui.cfg
echo 'n05 np=8' >>nodes
(cd / && berth doctor >/dev/null)
same "$(cd / && berth reload)" 'The queue has read its files again: 5 nodes, 40 slots, policy pack.'
qrls "$job"
berth wait "$job"
