// The timeline. A lane's data has five numbers for each segment: nanoseconds of compute, waiting, transfer and time
// outside the region, and then the site of an exact step, or minus the number of steps in a group.

const SEGMENT_PARTS = 4;
const SEGMENT_SIZE = SEGMENT_PARTS + 1;
const NARROWEST_WINDOW_NS = 100;

// Gives a lane as pieces in the order of time: one for each part of an exact step, and one for a whole group.
function unpackLane({ rank, segments }) {
  const pieces = [];
  let clock = 0;
  const add = (parts, site) => {
    const length = sum(parts);
    if (length > 0) pieces.push({ start: clock, end: (clock += length), parts, site });
  };
  for (let i = 0; i < segments.length; i += SEGMENT_SIZE) {
    const parts = segments.slice(i, i + SEGMENT_PARTS);
    const site = segments[i + SEGMENT_PARTS];
    if (site < 0) add(parts, site);
    else parts.forEach((length, only) => length && add(parts.map((_, part) => (part === only ? length : 0)), site));
  }
  return { rank, pieces, end: clock };
}

// The index of the first piece that ends after `time`.
function findPiece(pieces, time) {
  let [low, high] = [0, pieces.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (pieces[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

function stackShares(context, x, columns, shares, box, colours) {
  let top = box.top + box.height;
  shares.forEach((share, part) => {
    if (share <= 0) return;
    top -= share * box.height;
    context.fillStyle = colours[part];
    context.fillRect(x, top, columns, share * box.height);
  });
}

// Each pixel column stacks the parts by their shares of its time, so nothing is lost however many steps it covers.
function paintLane(context, { pieces }, from, to, box, colours) {
  const grain = (to - from) / box.width;
  let first = findPiece(pieces, from);
  for (let x = 0; x < box.width && first < pieces.length;) {
    const start = from + x * grain;
    const columns = Math.min(box.width - x, Math.max(1, Math.floor((pieces[first].end - start) / grain)));
    const end = start + columns * grain;
    const shares = new Array(SEGMENT_PARTS).fill(0);
    for (let i = first; i < pieces.length && pieces[i].start < end; i++) {
      const piece = pieces[i];
      const weight = (Math.min(end, piece.end) - Math.max(start, piece.start)) / (piece.end - piece.start);
      for (let part = 0; part < SEGMENT_PARTS; part++) shares[part] += piece.parts[part] * weight / (end - start);
      if (piece.end <= end) first = i + 1;
    }
    stackShares(context, x, columns, shares, box, colours);
    x += columns;
  }
}

// Round times, with as many digits as tell them apart.
function timeMarks(from, to) {
  const power = 10 ** Math.floor(Math.log10((to - from) / 8));
  const step = power * [1, 2, 5, 10].find((factor) => (to - from) / (factor * power) <= 8);
  const [unit, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]].find(([size]) => to >= size) ?? [1, "ns"];
  const decimals = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
  const marks = [];
  for (let time = Math.ceil(from / step) * step; time <= to - step / 4; time += step) {
    marks.push([(time - from) / (to - from), `${(time / unit).toFixed(decimals)} ${name}`]);
  }
  return marks;
}

function describePiece(lane, time, labels, sites) {
  const piece = lane.pieces[findPiece(lane.pieces, time)];
  if (!piece) return [];
  const lengths = piece.parts.flatMap((ns, part) => (ns ? [`${labels[part]} ${formats.seconds(ns / 1e9)}`] : []));
  const what = piece.site < 0 ? `${formats.count(-piece.site)} steps together`
    : `${piece.parts[0] || piece.parts[3] ? "Before" : "In"} ${sites[piece.site]}`;
  return [`Rank ${lane.rank}`, what, ...lengths];
}

// `view` has zoom(factor, about) and pan(share), both in shares of the window, and reset().
function steer(canvas, view) {
  canvas.tabIndex = 0;
  canvas.addEventListener("wheel", (event) => {
    if (!event.deltaY) return;
    event.preventDefault();
    view.zoom(event.deltaY < 0 ? 1.4 : 1 / 1.4, placeOf(event, canvas)[0]);
  }, { passive: false });
  canvas.addEventListener("dblclick", (event) => view.zoom(4, placeOf(event, canvas)[0]));
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons) view.pan(-event.movementX / canvas.clientWidth);
  });
  canvas.addEventListener("keydown", (event) => ({
    "+": () => view.zoom(2, 0.5),
    "-": () => view.zoom(0.5, 0.5),
    ArrowLeft: () => view.pan(-0.2),
    ArrowRight: () => view.pan(0.2),
    0: view.reset,
  })[event.key]?.());
}

function timelineExplanation(run, lanes) {
  const hasGroups = lanes.some((lane) => lane.pieces.some((piece) => piece.site < 0));
  return [
    lanes.length < run.ranks.length && `${lanes.length} of ${formats.count(run.ranks.length)} ranks, with the busiest.`,
    hasGroups && "Steps are drawn singly at the start, and later as stacked shares.",
    "Scroll to zoom, drag to move.",
  ].filter(Boolean).join(" ");
}

function timelineCard(run, sites) {
  const lanes = run.lanes.map(unpackLane);
  const length = largest(lanes.map((lane) => lane.end));
  if (!length) return null;
  const labels = { ...partLabels(run), ...("region" in run.summary && { outside: "Outside the region" }) };
  const parts = ["compute", "waiting", isPredicted(run) ? "transfer" : "mpi", "outside"];
  const laneHeight = Math.max(13, Math.min(36, Math.floor(240 / lanes.length)));
  let [from, to] = [0, length];
  const range = element("output.faint");
  const canvas = liveCanvas(laneHeight * lanes.length, (context, width, height) => {
    const pitch = height / lanes.length;
    const colours = parts.map(colourOf);
    lanes.forEach((lane, row) => paintLane(context, lane, from, to,
      { width, top: Math.round(row * pitch), height: Math.floor(pitch * 0.9) }, colours));
    markAxis(canvas.nextElementSibling, timeMarks(from, to));
    range.textContent = `${formats.seconds((to - from) / 1e9)} shown`;
  });
  const moveTo = (start, width) => {
    from = Math.min(Math.max(start, 0), length - width);
    to = from + width;
    canvas.repaint();
  };
  const view = {
    zoom(factor, about) {
      const width = Math.min(length, Math.max(NARROWEST_WINDOW_NS, (to - from) / factor));
      moveTo(from + about * (to - from - width), width);
    },
    pan: (share) => moveTo(from + share * (to - from), to - from),
    reset: () => moveTo(0, length),
  };
  steer(canvas, view);
  explainOnHover(canvas, (x, y) => describePiece(lanes[Math.floor(y * lanes.length)], from + x * (to - from),
    parts.map((part) => labels[part]), sites));
  return card("timeline", "whole", "Timeline", timelineExplanation(run, lanes),
    plot(canvas, slotMarks(lanes.length, 16, (row) => `rank ${lanes[row].rank}`), []),
    element("div.tools", legend(labels), range, button("Zoom in", () => view.zoom(2, from > 0 ? 0.5 : 0)),
      button("Zoom out", () => view.zoom(0.5, 0.5)), button("Whole run", view.reset)));
}
