// Balance by rank, message sizes and the rank-to-rank matrix.

const isPredicted = (run) => "platform" in run.summary;
const timeKey = (run) => (isPredicted(run) ? "predicted_seconds" : "wall_seconds");
const partLabels = (run) => (isPredicted(run)
  ? { compute: "Compute", waiting: "Waiting", transfer: "Transfer" }
  : { compute: "Compute", mpi: "MPI" });

// The seconds of each part in a row of the ranks or regions.
function partsOf(run, row) {
  return Object.fromEntries(Object.keys(partLabels(run)).map((part) => [part, row[`${part}_seconds`]]));
}

function meanParts(run, rows) {
  return Object.fromEntries(Object.keys(partLabels(run)).map((part) =>
    [part, sum(rows.map((row) => row[`${part}_seconds`])) / rows.length]));
}

function balanceCard(run) {
  const { ranks } = run;
  const most = largest(ranks.map((rank) => rank.seconds)) || 1;
  const canvas = liveCanvas(190, (context, width, height) => {
    const columns = Math.min(ranks.length, width);
    const gap = width / columns >= 5 ? Math.ceil(width / columns / 10) : 0;
    const colours = Object.fromEntries(Object.keys(partLabels(run)).map((part) => [part, colourOf(part)]));
    const edge = (column, count) => Math.floor(column * count / columns);
    for (let column = 0; column < columns; column++) {
      // Of the ranks that share a pixel, the one that computes most is drawn, so that no outlier is lost.
      const busiest = ranks.slice(edge(column, ranks.length), edge(column + 1, ranks.length))
        .reduce((a, b) => (b.compute_seconds > a.compute_seconds ? b : a));
      let top = height;
      for (const [part, seconds] of Object.entries(partsOf(run, busiest))) {
        const size = height * seconds / most;
        top -= size;
        context.fillStyle = colours[part];
        context.fillRect(edge(column, width), top, edge(column + 1, width) - edge(column, width) - gap, size);
      }
    }
  });
  explainOnHover(canvas, (x) => {
    const rank = ranks[Math.floor(x * ranks.length)];
    return [`Rank ${rank.rank}${rank.host && ` on ${rank.host}`}`,
      ...Object.entries(partLabels(run)).map(([part, label]) => `${label} ${show(rank, `${part}_seconds`, "seconds")}`)];
  });
  const busiest = ranks.reduce((a, b) => (b.compute_seconds > a.compute_seconds ? b : a));
  return card("balance", "half", "Balance by rank",
    `Rank ${busiest.rank} computes most, ${show(busiest, "compute_seconds", "seconds")}; ` +
    `the mean is ${formats.seconds(meanParts(run, ranks).compute)}.`,
    plot(canvas, [0, 0.5, 1].map((share) => [share, formats.seconds(most * (1 - share))]),
      slotMarks(ranks.length, 8, String)),
    legend(partLabels(run)));
}

function sizesCard(run) {
  if (!run.sizes.length) return null;
  const kinds = { transfer: "point-to-point", compute: "collective" };
  const classOf = (size) => (size.from_bytes ? Math.round(Math.log2(size.from_bytes)) + 1 : 0);
  const first = Math.max(0, classOf(run.sizes[0]) - 1);
  const count = classOf(run.sizes.at(-1)) - first + 2;
  const classes = Array.from({ length: count }, (_, i) => run.sizes.filter((size) => classOf(size) === first + i));
  const label = (i) => (first + i ? scaled(2 ** (first + i - 1), 1024, ["B", "KiB", "MiB", "GiB", "TiB"]) : "0 B")
    .replace(/\.0+ /, " ");
  const decades = Math.floor(Math.log10(largest(run.sizes.map((size) => size.count)))) + 2;
  const columns = element("div.columns", classes.map((sizes) => element("div", sizes.map((size) =>
    swatch(size.kind === kinds.compute ? "compute" : "transfer",
      { height: percent((Math.log10(size.count) + 1) / decades) })))));
  explainOnHover(columns, (x) => {
    const i = Math.floor(x * count);
    return classes[i].map((size) =>
      `${label(i)} to under ${label(i + 1)}: ${formats.count(size.count)} ${size.kind}, ${formats.bytes(size.bytes)}`);
  });
  const powers = Array.from({ length: decades }, (_, power) =>
    [1 - (power + 1) / decades, scaled(10 ** power, 1000, ["", "k", "M", "G", "T"]).replace(/\.0+ /, " ")]);
  return card("sizes", "half", "Message sizes", "How many messages, in classes that double.",
    plot(columns, powers, slotMarks(count, 8, label)), legend(kinds));
}

function matrixCard({ rows, ranks_per_row: group, bytes }, rankCount) {
  const most = largest(bytes);
  if (!most) return null;
  // The scale spans at least a decade, so that slight differences look slight.
  const least = bytes.reduce((low, value) => (value ? Math.min(low, value) : low), most / 10);
  const canvas = Object.assign(element("canvas"), { width: rows, height: rows });
  const context = canvas.getContext("2d");
  context.fillStyle = colourOf("transfer");
  bytes.forEach((value, i) => {
    if (!value) return;
    context.globalAlpha = 0.25 + 0.75 * Math.log(value / least) / Math.log(most / least);
    context.fillRect(i % rows, Math.floor(i / rows), 1, 1);
  });
  const name = (row) => (group > 1 ? `ranks ${row * group}–${Math.min(rankCount, (row + 1) * group) - 1}` : `rank ${row}`);
  explainOnHover(canvas, (x, y) => {
    const [to, from] = [x, y].map((share) => Math.floor(share * rows));
    return [`From ${name(from)} to ${name(to)}: ${formats.bytes(bytes[from * rows + to])}`];
  });
  const marks = slotMarks(rows, 8, (row) => String(row * group));
  return card("matrix", "half", "Who sends to whom",
    `Point-to-point and one-sided bytes, from each row to each column${group > 1 ? ` of ${group} ranks` : ""}.`,
    plot(canvas, marks, marks),
    element("div.legend", formats.bytes(least), element("i"), formats.bytes(most)));
}
