#!/usr/bin/env bash
# berth simulate, with its report in a browser.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

echo 'n[1-8] np=4' >nodes
awk 'BEGIN {
  srand(1)
  print "; UnixStartTime: 1000000000"
  for (job = 1; job <= 400; job++) {
    run = int(60 + rand() * 3000)
    print job, job * 250, -1, run, 2 ^ int(rand() * 5), -1, -1, -1, 2 * run, -1, 1, job % 7, 1, -1, -1, -1, -1, -1
  }
}' >'<week>.swf'
simulate() { berth simulate '<week>.swf' --nodes nodes "$@"; }

packed=$(simulate --json)
same "$(jq '.jobs == 400 and .utilization > 0.5 and .utilization <= 1 and .mean_wait_s > 0' <<<"$packed")" true
both=$(simulate --compare pack,exactnode --json)
same "$(jq .pack <<<"$both")" "$(jq . <<<"$packed")"
same "$(jq .exactnode <<<"$both")" "$(simulate --policy exactnode --json | jq .)"
same "$(jq '.exactnode.mean_hosts_per_job > .pack.mean_hosts_per_job' <<<"$both")" true
same "$(simulate --compare pack,exactnode --html report.html | head -n 1 | xargs)" 'policy pack exactnode'

exits 2 '"tight" is not a policy' simulate --compare pack,tight
exits 2 'nodes:1: this record has 2 fields' berth simulate nodes --nodes nodes
exits 2 'cannot open absent/report.html' simulate --html absent/report.html

# No input is overwritten, under any name, and a longer report is replaced whole.
echo 'BACKFILLPOLICY NONE' >maui.cfg
ln '<week>.swf' hard
ln -s nodes soft
before=$(cat hard nodes maui.cfg)
for name in '<week>.swf' hard soft ./maui.cfg; do exits 2 '--html would overwrite' simulate --config maui.cfg --html "$name"; done
same "$(cat hard nodes maui.cfg)" "$before"
cp report.html again.html
simulate --html again.html >/dev/null
simulate --html fresh.html >/dev/null
cmp again.html fresh.html

# The browser lays the page out, and a script that is added here reports what it drew.
same "$(grep -cE 'src=|href=|url\(|@import' report.html || true)" 0
cat report.html - >probe.html <<'EOF'
<script>
  const drawn = [...document.querySelectorAll('svg.plot')].filter(plot => plot.getBBox().width > 200 && plot.getBBox().height > 50);
  document.title = `${document.querySelector('h1').innerText}|${drawn.length}|${document.querySelectorAll('week').length}`;
</script>
EOF
holds "$(browser --dump-dom "file://$work/probe.html" | grep '<title>')" '&lt;week&gt;.swf|4|0'

# The report says how it read the trace. On a phone it does not scroll sideways, and its labels keep their size.
echo '401 0 -1 -1 -1 -1 -1 -1 -1 -1 0 1 1 -1 -1 -1 -1 -1' >>'<week>.swf'
simulate --ppn 2 --compare pack,exactnode,exactproc --html report.html >/dev/null 2>&1
holds "$(cat report.html)" '<b>ppn=2</b>'
holds "$(cat report.html)" '1 record was skipped'
cat >phone.html <<'EOF'
<iframe src=report.html width=390 height=800 onload="
  const page = contentDocument.documentElement;
  document.title = [page.scrollWidth <= page.clientWidth, page.querySelector('text').getBoundingClientRect().height >= 12];
"></iframe>
EOF
holds "$(browser --allow-file-access-from-files --dump-dom "file://$work/phone.html" | grep '<title>')" '<title>true,true<'
