#!/usr/bin/env bash
# install-packages.sh build|test|lint: installs what is missing of scripts/packages.txt, up to the end of that group.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: install the equivalents of scripts/packages.txt, or see docs/installing.md." >&2
    exit 0
fi

missing=() group=
while read -r package; do
    if [[ $package == "#"* ]]; then
        [[ $group != "# ${1:?name a group}" ]] || break
        group=$package
        continue
    fi
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done <"$(dirname "$0")/packages.txt"
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
if ! "${as_root[@]}" true; then
    echo "Without root, these cannot be installed: ${missing[*]}. docs/installing.md has another way." >&2
    exit 0
fi
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
