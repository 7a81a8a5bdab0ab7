#!/usr/bin/env bash
# The pages of berth serve: what they say, and how a browser lays them out on a desktop and on a phone.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

berth serve --listen 0 >address &
eventually test -s address
url=$(grep -o 'http://127.0.0.1:[0-9]*' address)
get() { curl --silent --noproxy '*' "${@:2}" "$url$1"; }
status() { get "$1" --output /dev/null --write-out '%{http_code}'; }
xpath() { get "$1" | xmllint --html --xpath "$2" - 2>/dev/null; }
text() { xpath "$1" "$2//text()" | xargs -d '\n' | tr -s ' '; }
follow() { xpath "$1" "string(//*[@id='$2']//a[.='$3']/@href)" | cut -d'#' -f1; }

# The page for a fault reloads itself, so the overview comes back with the queue.
same "$(status /)" 503
holds "$(get /)" 'http-equiv=refresh'
holds "$(text / //p)" 'no queue is running'

hostile="<img src=x onerror=alert(1)>\"'</table>$(printf 'W%.0s' {1..60})"
up_with 'n[1-3] np=4' 'spare[1-55] np=1'
gap=$(submit 'exec sleep 1000' -l nodes=n1:ppn=2,walltime=3600)
running=$(submit_held true -N "$hostile" -l nodes=n1:ppn=2,walltime=3600,mem=512mb)
qdel "$gap"
berth wait "$gap" 2>/dev/null || true
suspended=$(submit 'exec sleep 1000' -l nodes=n2:ppn=1,walltime=1800)
qsig -s STOP "$suspended"
pbsnodes -o -N "$hostile" n2 spare55
reserved=$(submit true -N "$hostile" -l nodes=n1:ppn=4,walltime=3600)
array=$(submit 'exec sleep 1000' -t 1-70 -l nodes=n3:ppn=2,walltime=600)
setres -n upkeep -s +3:00:00 -d 30:00 n1 >/dev/null
for _ in {1..50}; do last=$(submit true -h); done

same "$(get /v1/cluster | jq -c '.nodes[0].holders')" "[null,null,\"$running\",\"$running\"]"
same "$(get /v1/cluster | jq -c '[.waiting, .next, (.jobs[] | select(.suspended).id)]')" "[119,null,\"$suspended\"]"
holds "$(get /metrics)" 'berth_jobs_waiting{rule="hold"} 50'
holds "$(text / "//*[@class='figures']")" '7 of 63 in service nodes in service 56 2 out of service jobs running 3 1 suspended'
holds "$(text / "//*[@id='offline']")" 'n2 draining: 1 job left &lt;img'
holds "$(text / "//*[@id='reservations']")" '4 cores on n1 no job'
jobs=$(text / "//*[@id='running']")
holds "$jobs" 'running 2 cores on n1'
holds "$jobs" '512 MiB'
holds "$jobs" 'suspended 1 core on n2'
holds "$jobs" '2 running 4 cores on n3'
holds "$(get /)" '68 &times; 2 cores, 10 min'

# Every row is on some page, and a user's page has only that user's jobs.
same "$(text "$(follow / waiting next)" "//*[@id='waiting']//td[1]")" "$((${last%%.*} - 1)) ${last%%.*}"
holds "$(text "$(follow / nodes next)" "//*[@id='nodes']")" spare55
holds "$(text "/?user=$(id -un)" "//*[@id='running']")" 'on n1'
same "$(text '/?user=%22%3E%3Cimg%3E' "//*[@id='running' or @id='waiting']/p")" 'None. None.'
same "$(xpath '/?user=%22%3E%3Cimg%3E' 'count(//img)') $(status '/?hours=-1&nodes=9999&after=9223372036854775807')" '0 200'

holds "$(get "/job?id=$reserved")" "It should start on $(date -d "@$(($(field "$running" started) + 3600))" '+%a %b %e %T')"
holds "$(get "/job?id=${array%%[*}")" '70 in all: 68 waiting, 2 running'
same "$(status '/job?id=999') $(status /job)" '404 404'

# The pages forbid frames and scripts, so the browser measures copies of them.
get '/?hours=4' >overview.html
get "/job?id=$reserved" >job.html
cat >probe.html <<'EOF'
<iframe src=overview.html width=1200></iframe><iframe src=overview.html width=390></iframe><iframe src=job.html width=390></iframe>
<script>
  onload = () => {
    const pages = [...document.querySelectorAll('iframe')].map(frame => frame.contentDocument.documentElement);
    const fits = page => page.scrollWidth <= page.clientWidth && !page.querySelector('img') && page.innerText.includes('<img');
    // In the timeline's track of n1, each bar's text, start and length, in quarters of an hour.
    const bars = page => [...page.querySelectorAll('.track')[1].children].map(bar =>
      [bar.innerText, ...[bar.offsetLeft, bar.offsetWidth].map(x => Math.round(16 * x / bar.parentNode.offsetWidth))].join(':'));
    const tiles = page => [...page.querySelectorAll('#tiles tbody tr:first-child .tile')].map(tile => tile.innerText || '-').join('');
    document.title = [pages.map(fits), bars(pages[0]), bars(pages[1]), tiles(pages[1])].join(' ');
  };
</script>
EOF
holds "$(browser --allow-file-access-from-files --dump-dom "file://$work/probe.html" | grep '<title>')" \
  '>true,true,true upkeep.0:12:2,2:0:4,4:4:4 upkeep.0:12:2,2:0:4,4:4:4 --22<'
