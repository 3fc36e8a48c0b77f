// The tables, and the page as a whole.

const MOST_UNFOLDED_ROWS = 10;

// A card with a table, or nothing when there are no rows. The "chart" column draws `parts(row)`, on a common scale.
function tableCard(id, width, title, explanation, rows, columns, parts) {
  if (!rows?.length) return null;
  const most = parts && largest(rows.map((row) => sum(Object.values(parts(row)))));
  const listing = table(rows, columns.map((column) =>
    (column === "chart" ? ["", (row) => bar(parts(row), most), "chart"] : column)));
  if (rows.length > MOST_UNFOLDED_ROWS) {
    listing.classList.add("folded");
    listing.append(button(`Show all ${rows.length}`, (event) => {
      listing.classList.remove("folded");
      event.target.remove();
    }));
  }
  return card(id, width, title, explanation, listing);
}

const TIME = ["Time", "seconds", "seconds"];
const COUNT = ["Count", "count", "count"];
const WALL_SHARE = ["Of all time", "wall_share", "share"];
const RANK_SPREAD = [["Least rank", "least_rank_seconds", "seconds"], ["Most rank", "most_rank_seconds", "seconds"]];

const notable = (rows) => rows.filter((row) => row.wall_share >= 5e-4);
const callParts = ({ seconds, waiting_seconds: waiting = 0 }) => ({ waiting, transfer: seconds - waiting });
const computeParts = (row) => ({ compute: row.seconds });

function callsCard(run) {
  return tableCard("calls", "half", "Time by MPI call", "Summed over the ranks.", run.calls,
    [["Call", "call", "code"], TIME, "chart", WALL_SHARE, COUNT, ["Sent", "bytes_sent", "bytes"]], callParts);
}

function causeCards(run) {
  return [
    tableCard("waits", "whole", "Who waits for whom", "Waiting, summed over the ranks, and the call that came late.",
      run.waits,
      [["Waits in", "waiter", "code"], ["For", "late", "code"], ["Latest rank", "late_rank", "text"],
        ["Waiting", "seconds", "seconds"], "chart", ["Share", "share", "share"]],
      (row) => ({ waiting: row.seconds })),
    tableCard("path", "whole", "Critical path", "The compute and the transfers that set the run's length.",
      run.critical_path,
      [["Kind", "kind", "text"], ["Where", "where", "code"], ["Mostly on rank", "rank", "text"], TIME, "chart",
        ["Share", "share", "share"]],
      (row) => ({ [row.kind]: row.seconds })),
  ];
}

function codeCards(run) {
  return [
    tableCard("regions", "whole", "Regions", "Means over the ranks; each includes the regions inside it.", run.regions,
      [["Region", "region", "text"], ["Entries", "entries", "count"], TIME, "chart", ["In MPI", "mpi_share", "share"],
        ["Slowest rank", "most_seconds", "seconds"]],
      (row) => partsOf(run, row)),
    tableCard("sites", "whole", "Top call sites", "Summed over the ranks.", notable(run.sites_by_time),
      [["Call", "call", "code"], ["Place", "place", "code"], ["Called from", "callers", "code"], COUNT, TIME, "chart",
        WALL_SHARE, ...RANK_SPREAD],
      callParts),
    tableCard("blocks", "whole", "Top compute blocks", "From one call site to the next, summed over the ranks.",
      notable(run.blocks),
      [["From", "from", "code"], ["To", "to", "code"], COUNT, TIME, "chart", WALL_SHARE, ...RANK_SPREAD],
      computeParts),
    tableCard("loops", "whole", "Loops", "Of the whole run, on the recording core, summed over the ranks.", run.loops,
      [["Loop", "place", "code"], TIME, "chart", ["Really run", "run_share", "share"], ["Verdict", "verdict", "text"],
        ["Why", "reason", "text"]],
      computeParts),
  ];
}

function resourcesCard(run) {
  const formatOf = ({ name }) =>
    (/^(Memory|Bytes)/.test(name) ? "bytes" : /time|^(Compute|Transfer|Waiting)$/.test(name) ? "seconds" : "count");
  const figures = Object.entries({ total: "Total", mean: "Mean", least: "Least", most: "Most" });
  const { gflops } = run.summary;
  return card("resources", "whole", "Over the ranks", gflops === null ? "" : `${gflops.toPrecision(3)} Gflop/s in all.`,
    table(run.resources, [["", "name", "text"],
      ...figures.map(([key, heading]) => [heading, (row) => show(row, key, formatOf(row)), "number"])]));
}

function showRun(data, run) {
  const cards = [answerCard(run), platformsCard(data.runs), efficiencyCard(run), sensitivityCard(run),
    timelineCard(run, data.sites), callsCard(run), balanceCard(run), sizesCard(run),
    matrixCard(data.matrix, run.ranks.length), ...causeCards(run), ...codeCards(run), resourcesCard(run)];
  document.getElementById("report").replaceChildren(...cards.filter(Boolean));
  document.getElementById("runs").replaceChildren(...data.runs.map((other) => {
    const choice = button(runName(other), () => showRun(data, other));
    choice.setAttribute("aria-pressed", other === run);
    return choice;
  }));
}

function start() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const { command, start: date } = data.runs[0].summary;
  document.title = `dperf: ${command ?? "report"}`;
  document.getElementById("command").textContent = command;
  document.getElementById("about").textContent =
    `~ marks an estimate. Made by dperf ${data.version}${date ? ` from a recording of ${date}` : ""}.`;
  showRun(data, data.runs[0]);
}

start();
