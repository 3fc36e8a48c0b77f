#!/usr/bin/env bash
# Installs those of scripts/packages.txt that are missing. With --lint, the linters too.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: install the equivalents of scripts/packages.txt yourself." >&2
    exit 0
fi

missing=()
while read -r package; do
    [[ $package == "# lint" && ${1:-} != --lint ]] && break
    [[ $package == "#"* ]] && continue
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done <"$(dirname "$0")/packages.txt"
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
