# The figures of nodes.sh, from its rows.tsv.
def quantile($share): sort | .[(length - 1) * $share | round];
def percent: . * 1000 | round / 10 | "\(.)%";
def error: .predicted / .measured - 1;
def share(condition): (map(select(condition)) | length) / length;
def line($name):
    "\($name): \(length) rows, median error \(map(error | fabs) | quantile(0.5) | percent), "
    + "from \(map(error) | min | percent) to \(map(error) | max | percent), \(share(error | fabs <= 0.35) | percent) within 35%, "
    + "\(share(.low <= .measured and .measured <= .high) | percent) in their interval";
def ratio($name; first; second):
    (map(select(first))[0]) as $one | (map(select(second))[0]) as $other | select($one and $other)
    | ($one.predicted / $other.predicted) as $predicted | ($one.measured / $other.measured) as $measured
    | "\($name): \($predicted * 100 | round / 100) predicted, \($measured * 100 | round / 100) measured, \($predicted / $measured - 1 | percent)";
def log_error: .predicted / .measured | log | fabs;

[split("\n")[] | select(. != "") | split("\t")
 | {program: .[0], input: .[1], machine: .[2], nodes: (.[4] | tonumber), ranks: (.[5] | tonumber),
    has_team: (.[6] | tonumber > 2),    measured: (.[7] | tonumber), predicted: (.[8] | tonumber), low: (.[9] | tonumber), high: (.[10] | tonumber)}]
| line("All, on \(map(.machine) | unique | length) machines"),
  (map(select(.program | startswith("LULESH") | not)) | select(length > 0) | line("All but LULESH")),
  "The median interval reaches a factor of \(map(.high / .low | sqrt) | quantile(0.5) * 100 | round / 100) each way",
  # The interval's width comes from these rows, so each machine is also judged by the width that the others give.
  (group_by(.has_team)[] | . as $like | (if .[0].has_team then "over 2 threads" else "1 or 2 threads" end) as $name
   | line("With \($name)"),
     (select(map(.machine) | unique | length > 1)
      | [group_by(.machine)[] | .[0].machine as $machine
         | ($like | map(select(.machine != $machine) | log_error) | quantile(0.9)) as $reach | .[] | {inside: (log_error <= $reach), $reach}]
      | "  With each machine left out, the others' 90% reach a factor of \(map(.reach) | quantile(0.5) | exp * 100 | round / 100) "
        + "and hold \(share(.inside) | percent) of its rows")),
  (group_by(.program)[] | line(.[0].program)),
  (group_by(.machine)[] | line(.[0].machine)),
  (map(select(.program | startswith("LULESH"))) | group_by(.input)[]
   | ratio("LULESH \(.[0].input), slowdown from 1 rank to 27"; .ranks == 27; .ranks == 1)),
  (group_by([.program, .input, .machine])[] | ratio("\(.[0].program) on \(.[0].machine), speed-up on 32 nodes"; .nodes == 1; .nodes == 32))
