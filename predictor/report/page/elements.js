// Numbers as text, and the page's building blocks. Text only ever enters the page as text nodes.

function scaled(value, step, units) {
  let unit = 0;
  for (; unit + 1 < units.length && value >= step - 0.5; unit++) value /= step;
  const whole = unit === 0 || value >= 1000;
  return `${whole ? Math.round(value).toLocaleString("en") : value.toPrecision(3)} ${units[unit]}`.trim();
}

const formats = {
  seconds: (value) => (value < 5e-10 ? "0 s" : scaled(value * 1e9, 1000, ["ns", "µs", "ms", "s"])),
  bytes: (value) => scaled(value, 1000, ["B", "kB", "MB", "GB", "TB", "PB"]),
  count: (value) => value.toLocaleString("en"),
  share: (value) => `${(100 * value).toFixed(1)}%`,
  text: String,
  code: String,
};

// A row's value under `key`, marked if it is an estimate.
function show(row, key, format) {
  if (row[key] === null) return "not measured";
  return (row.estimated?.includes(key) ? "~" : "") + formats[format](row[key]);
}

// `tag` may have classes, as in "td.text". Children that are false, null or undefined are left out.
function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

function styled(made, style) {
  Object.assign(made.style, style);
  return made;
}

function button(label, action) {
  const made = element("button", label);
  made.addEventListener("click", action);
  return made;
}

function card(id, width, title, explanation, ...content) {
  const made = element(`section.${width}`, element("h2", title), element("p.faint", explanation), ...content);
  made.id = id;
  return made;
}

const percent = (share) => `${100 * share}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const swatch = (part, style) => styled(element("i"), { background: `var(--${part})`, ...style });
const colourOf = (part) => getComputedStyle(document.documentElement).getPropertyValue(`--${part}`);

// `parts` maps the names of colours to amounts, of which `whole` fills the bar.
function bar(parts, whole) {
  return element("div.bar", Object.entries(parts).map(([part, amount]) =>
    swatch(part, { width: percent(whole > 0 ? amount / whole : 0) })));
}

// `labels` maps the names of colours to texts.
function legend(labels) {
  return element("div.legend", Object.entries(labels).map(([part, label]) => element("span", swatch(part), label)));
}

// A column is [heading, key, format], or [heading, function of the row, class]. One whose key is missing is left out.
function table(rows, allColumns) {
  const columns = allColumns.filter(([, key]) => typeof key === "function" || key in rows[0]);
  const cells = (row) => columns.map(([, key, format]) =>
    element(`td.${format}`, typeof key === "function" ? key(row) : show(row, key, format)));
  return element("div.scroll", element("table",
    element("thead", element("tr", columns.map(([heading, , format]) => element(`th.${format}`, heading)))),
    element("tbody", rows.map((row) => element("tr", cells(row))))));
}

// `marks` are [share of the axis, text]; the side axis runs from the top down.
function markAxis(axis, marks) {
  const edge = axis.classList.contains("side") ? "top" : "left";
  axis.replaceChildren(...marks.map(([share, text]) => styled(element("span", text), { [edge]: percent(share) })));
  return axis;
}

function plot(content, sideMarks, footMarks) {
  return element("div.plot", markAxis(element("div.axis.side"), sideMarks), content,
    markAxis(element("div.axis.foot"), footMarks));
}

// Marks for at most about `most` of `count` equal slots.
function slotMarks(count, most, label) {
  const stride = 2 ** Math.ceil(Math.log2(Math.max(1, count / most)));
  return Array.from({ length: Math.ceil(count / stride) }, (_, i) => [(i * stride + 0.5) / count, label(i * stride)]);
}

// Where an event is in its target, from 0 to just under 1 each way.
function placeOf(event, target) {
  const box = target.getBoundingClientRect();
  const within = (share) => Math.min(Math.max(share, 0), 1 - 1e-9);
  return [within((event.clientX - box.left) / box.width), within((event.clientY - box.top) / box.height)];
}

// `describe(x, y)` gives the lines of a tooltip.
function explainOnHover(target, describe) {
  const tip = document.getElementById("tip");
  target.addEventListener("pointerleave", () => { tip.hidden = true; });
  target.addEventListener("pointermove", (event) => {
    tip.textContent = describe(...placeOf(event, target)).join("\n");
    tip.hidden = !tip.textContent;
    styled(tip, {
      left: `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`,
      top: `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`,
    });
  });
}

// A canvas that calls `paint(context, width, height)`, in device pixels, whenever its size changes or on repaint().
function liveCanvas(height, paint) {
  const canvas = styled(element("canvas"), { height: `${height}px` });
  canvas.repaint = () => {
    canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
    canvas.height = Math.round(height * devicePixelRatio);
    paint(canvas.getContext("2d"), canvas.width, canvas.height);
  };
  new ResizeObserver(canvas.repaint).observe(canvas);
  return canvas;
}
