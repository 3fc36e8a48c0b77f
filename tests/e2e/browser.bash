# Drives headless Chromium through its DevTools pipe, on which each message is JSON ended by a NUL.
# What the browser reports by itself (requests, exceptions, log entries) gathers in browser.events.

browser_calls=0
browser_session=

browser_start() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe
        "--user-data-dir=$PWD/browser.profile" "--window-size=1280,1000")
    ((EUID != 0)) || flags+=(--no-sandbox)
    : >browser.events
    mkfifo browser.in browser.out
    chromium "${flags[@]}" about:blank 3<browser.in 4>browser.out >browser.log 2>&1 &
    browser_process=$!
    exec {browser_in}>browser.in {browser_out}<browser.out
    browser Target.createTarget '{url: "about:blank"}'
    browser Target.attachToTarget "$(jq -c '{targetId, flatten: true}' browser.result)"
    browser_session=$(jq -r .sessionId browser.result)
    local domain
    for domain in Page Runtime Network Log; do
        browser $domain.enable
    done
}

# browser METHOD [JQ_OBJECT [TEXT]]: calls a method and leaves its answer in browser.result. TEXT is $text in the object.
browser() {
    local id=$((++browser_calls)) parameters=${2:-'{}'} message
    jq -cjn --arg method "$1" --arg session "$browser_session" --arg text "${3:-}" \
        "{id: $id, method: \$method, params: ($parameters)} + if \$session == \"\" then {} else {sessionId: \$session} end" \
        >&"$browser_in"
    printf '\0' >&"$browser_in"
    while IFS= read -rd '' -t 120 -u "$browser_out" message; do
        if [[ $message == "{\"id\":$id,"* ]]; then
            jq -ec .result <<<"$message" >browser.result || fail "$1: $message"
            return
        fi
        printf '%s\n' "$message" >>browser.events
    done
    fail "Chromium did not answer $1: $(tail -n 5 browser.log)"
}

# browser_value EXPRESSION: sets `value` to what it gives in the page, once the next frame has been drawn.
browser_value() {
    # shellcheck disable=SC2016 # $text is jq's
    browser Runtime.evaluate '{expression: $text, awaitPromise: true, returnByValue: true}' \
        "new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => $1)"
    jq -e 'has("exceptionDetails") | not' browser.result >/dev/null || fail "$1: $(cat browser.result)"
    value=$(jq -r .result.value browser.result)
}

browser_open() {
    # shellcheck disable=SC2016
    browser Page.navigate '{url: $text}' "file://$(realpath "$1")"
    value=
    until [[ $value == complete ]]; do
        browser_value document.readyState
    done
}

# Chromium ends when its pipe closes, and so also with a test that fails.
browser_stop() {
    exec {browser_in}>&- {browser_out}<&-
    wait "$browser_process" || true
}
