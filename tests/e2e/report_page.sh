#!/usr/bin/env bash
# The HTML report in a real browser.
source "$(dirname "$0")/common.bash"
# shellcheck source=browser.bash
source "$tests/e2e/browser.bash"
needs mpicc.openmpi jq chromium "$DPERF_PREFIX/lib/dperf/dperf-replay"

# expect_page EXPRESSION VALUE
expect_page() {
    browser_value "$1"
    expect_equal "$1" "$value" "$2"
}

# text SELECTOR: an expression for that element's text.
text() {
    echo "document.querySelector('$1').textContent"
}

markup='</script><img src=x onerror=alert(1)><!--<script>{{data}}&amp;'
mpicc.openmpi -g -O2 "$programs/late_sender.c" -o late
dperf record -n 4 --regions -o late.dperf -- ./late 2 "$markup" 2>/dev/null
dperf report late.dperf --platform ethernet-1g --platform infiniband-hdr -o late.html
milliseconds=$(dperf predict late.dperf --platform ethernet-1g --json | jq '.predicted_seconds * 1000')

browser_start
browser_open late.html
browser_value "parseFloat($(text .headline))"
expect_near "headline" "$value" "$milliseconds" 0.005
expect_page "$(text .verdict)" serialisation
expect_page "$(text '#command')" "./late 2 $markup"
expect_page "$(text '#regions').includes('uneven <b>work</b>')" true
expect_page "document.querySelectorAll('img, #regions b').length" 0
expect_page "document.querySelectorAll('#platforms tbody tr').length" 2
expect_page "/Core speed.*−(49|50)\\./.test($(text '#sensitivity'))" true

# Rank 0 computes for the first 10 of 140 ms and then waits, so a tenth of the way along it computes only after a zoom.
canvas="document.querySelector('#timeline canvas')"
pixel="$canvas.getContext('2d').getImageData($canvas.width / 10, 5, 1, 1).data.slice(0, 3).join()"
expect_page "$pixel" 240,160,60
browser_value "($canvas.scrollIntoView(), JSON.stringify($canvas.getBoundingClientRect()))"
wheel=$(jq -c '{type: "mouseWheel", x: (.x + 1), y: (.y + 9), deltaX: 0, deltaY: -100}' <<<"$value")
for _ in 1 2; do
    browser Input.dispatchMouseEvent "$wheel"
    browser_value 0
done
expect_page "$pixel" 81,137,208
browser_value "parseFloat($(text '#timeline output'))"
expect_near "window after two steps of the wheel" "$value" "$milliseconds / 1.4 / 1.4" 0.01

browser_value "document.querySelector('nav button:last-child').click()"
expect_page "$(text '#answer h3')" "Recorded time"
browser_stop

jq -s 'map(select(.method == "Network.requestWillBeSent").params.request.url | select(startswith("data:") | not))' \
    browser.events >requests.json
expect_json requests.json 'length == 1 and (.[0] | endswith("/late.html"))'
jq -s 'map(select((.method | test("exceptionThrown|consoleAPICalled|DialogOpening")) or .params.entry.level == "error"))' \
    browser.events >errors.json
expect_json errors.json 'length == 0'
