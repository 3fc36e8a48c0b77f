#!/usr/bin/env bash
# dperf-cc against the plain compiler.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"
needs dperf-cc make cmake
cp "$programs"/shortening/{loop_forms.c,verdicts*} .

expect_instrumented() {
    dperf loops --json "$1" >loops.json
    expect_json loops.json '.not_rewritten == [] and any(.loops[]; .shortened)'
}

# Outside dperf it prints what the plain build prints, with __FILE__ and __LINE__. The rewritten text is strict C89 too.
strict=(-std=c89 -pedantic -Wall -Wextra -Werror -Wno-long-long -O2)
mpicc "${strict[@]}" -o plain loop_forms.c
expected=$("${mpirun[@]}" -n 1 ./plain 100 50)
for compiler in gcc clang-19; do
    OMPI_CC=$compiler dperf-cc "${strict[@]}" -g -o "$compiler.out" loop_forms.c
    expect_instrumented "$compiler.out"
    expect_equal "output under $compiler" "$("${mpirun[@]}" -n 1 "./$compiler.out" 100 50)" "$expected"
done
dperf-cc --show-rewritten "${strict[@]}" loop_forms.c >shown.i
expect_text shown.i "dperf_loops\[0\].enter"
gcc "${strict[@]}" -c shown.i
address=$(nm gcc.out | awk '$3 == "main" { print $1 }')
expect_equal "debug line" "$(addr2line -se gcc.out "$address")" "loop_forms.c:$(($(grep -n '^int main' loop_forms.c | cut -d: -f1) + 1))"

# Messages, status and side outputs are the compiler's own.
printf 'int main(void)\n{\n    int unused;\n    return missing;\n}\n' >broken.c
sed 's/missing/0/' broken.c >warned.c
echo '#warning "of assembly"' >warned.S
for arguments in "-Wall -c broken.c" "-Wall -c warned.c" "-E verdicts_library.c" "-S -o - -O2 verdicts_library.c" "-c absent.c" \
    "-c -MMD -MP -MF /dev/stdout verdicts_library.c" "-c -fno-such-flag warned.c" "--version" \
    "-Wall -o warned warned.c" "-Wall -o both broken.c warned.c" "-Wall -c broken.c warned.c" "-c -o both.o warned.c warned.c" \
    "-o warned.c warned.c" "-c -o ./warned.c warned.c" "-Werror -o warned warned.c warned.S"; do
    read -ra words <<<"$arguments"
    expect_equal "$arguments" "$(dperf-cc "${words[@]}" 2>&1; echo $?)" "$(mpicc "${words[@]}" 2>&1; echo $?)"
done
echo 'char *tmpnam(char *); int main(void) { return !tmpnam(0); }' >risky.c
dperf-cc -o risky risky.c 2>messages
expect_text messages "tmpnam.* is dangerous"
echo 'int absent(void); int main(void) { return absent(); }' >unlinked.c
expect_failure 1 "undefined reference to .absent" dperf-cc -o unlinked unlinked.c

# In C++ the result of an assignment can give a loop's bound another name.
printf '%s\n' '#include <cstdlib>' 'int main(int, char **words) { int n = atoi(words[1]), made = 0; int &alias = ++n;' \
    'for (int i = 0; i < n; i++) { made++; alias--; } return made != 50; }' >alias.cpp
dperf-c++ -O1 -o alias alias.cpp
./alias 99 || fail "the loop kept its first bound"

# Flags that only gcc knows, LTO, a response file, odd names, and several sources on one line.
mkdir "odd 'folder'"
cp verdicts.h "odd 'folder'"
cp verdicts_library.c "odd 'folder'/library.txt"
printf '%s\n' '-O2 -flto -fipa-pta -fno-tree-pre verdicts.c' "-x c \"odd 'folder'/library.txt\" -x none -lm" >arguments
dperf-cc @arguments -o together
expect_instrumented together

# Build systems.
printf 'made: verdicts.o verdicts_library.o\n\t%s\n' "\$(CC) -o \$@ \$^ -lm" >Makefile
make -s CC=dperf-cc
expect_instrumented made
printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(forms C)' 'add_executable(forms loop_forms.c)' >CMakeLists.txt
CC=dperf-cc cmake -S . -B tree >/dev/null
cmake --build tree >/dev/null
expect_instrumented tree/forms

# Clang has no nested functions, so this file is compiled as it is.
printf 'int main(void)\n{\n    int inner(void) { return 7; }\n    return inner();\n}\n' >nested.c
dperf-cc -o nested nested.c
expect_equal "status" "$(./nested; echo $?)" 7
dperf loops nested >loops.txt
expect_text loops.txt "nested.c was compiled as it is: Clang cannot read it .*nested.c:3"

# The analysis sees the code that the compiler underneath does.
printf '%s\n' 'int main(int n, char **a) {' '#if __GNUC__ > 5' 'for (int i = 0; i < n; i++) a[i] = 0;' '#endif' 'return 0; }' >version.c
dperf-cc -o version version.c
dperf loops --json version >loops.json
expect_json loops.json '[.loops[] | [.line, .column]] == [[3, 1]]'

# Threads.
printf '%s\n' '#include <omp.h>' '#include <stdio.h>' 'int main(int n, char **a) { double sum = 0; int i = -1; n *= 400000000;' \
    '#pragma omp parallel for reduction(+: sum)' 'for (i = 0; i < n; i++) sum += i % 3;' 'printf("%d %.0f\n", i, sum); return !a; }' >threads.c
dperf-cc -O1 -fopenmp -o threads threads.c
expect_equal "threaded output" "$(./threads)" "-1 399999999"
dperf record -o threads.dperf -- ./threads >/dev/null 2>&1
dperf info --json threads.dperf >info.json
expect_json info.json '.estimated_fraction > 0'

# Code that a rewrite could break: a region that lists its variables, and a setup that reads its own index.
printf '%s\n' 'int i = 3; static int next(void) { return i + 1; }' 'int main(int n, char **a) { int sum = 0;' \
    '#pragma omp parallel default(none) shared(n) reduction(+: sum) num_threads(1)' 'for (int k = 0; k < 40 * n; k++) sum++;' \
    'for (i = next(); i < 30 * n; i++) sum++;' 'return sum + !a; }' >fragile.c
dperf-cc -fopenmp -o fragile fragile.c
expect_equal "iterations" "$(./fragile; echo $?)" 66
dperf loops --json fragile >loops.json
expect_json loops.json '.not_rewritten == []'

expect_failure 1 "cannot run absent-cc" env DPERF_CC=absent-cc dperf-cc -c warned.c
expect_failure 1 "calls dperf-cc again" env DPERF_CC=dperf-cc dperf-cc -c warned.c
