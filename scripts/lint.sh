#!/usr/bin/env bash
# Checks the rooms, and runs clang-format, clang-tidy and shellcheck on the given files, or on all.
# Needs a configured build/.
set -euo pipefail
cd "$(dirname "$0")/.."

files=("$@")
((${#files[@]})) || mapfile -t files < <(git ls-files --cached --others --exclude-standard)

# matching REGEX: those of the files whose names match, separated by NUL.
matching() {
    printf '%s\0' "${files[@]}" | { grep -zE "$1" || true; }
}

scripts/check-rooms.sh
matching '\.(c|h|cpp|hpp)$' | xargs -0r clang-format-19 --dry-run --Werror
matching '\.(sh|bash)$|^\.ci/run$' | xargs -0r shellcheck --shell=bash --external-sources --source-path=SCRIPTDIR

# CMake builds most files and knows their flags. The rest are MPI programs that tests and users build themselves.
built=()
loose=()
while IFS= read -rd '' file; do
    if grep -qF "\"$PWD/$file\"" build/compile_commands.json; then built+=("$file"); else loose+=("$file"); fi
done < <(matching '\.(c|cpp)$')
read -ra mpi_flags <<<"$(mpicc.openmpi --showme:compile)"
# In C an enum constant is an int, so gcc, whose flags these are, has no such warning.
tidy=(xargs -0r -P "$(nproc)" -I {} clang-tidy-19 --quiet --extra-arg=-Wno-enum-float-conversion --extra-arg=-fno-caret-diagnostics {})
((${#built[@]} == 0)) || printf '%s\0' "${built[@]}" | "${tidy[@]}" -p build
((${#loose[@]} == 0)) || printf '%s\0' "${loose[@]}" | "${tidy[@]}" -- -I. -DOMPI_SKIP_MPICXX "${mpi_flags[@]/#-I/-isystem}"
