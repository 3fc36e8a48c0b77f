// The top of the page: the time, what limits it, what was assumed, and what would change it.

const runName = (run) => (isPredicted(run) ? run.summary.platform : "Recorded run");
const intervalOf = ({ summary }) => `${formats.seconds(summary.low_seconds)} to ${formats.seconds(summary.high_seconds)}`;

function headline(run) {
  const { summary } = run;
  const ranks = `${formats.count(summary.ranks)} rank${summary.ranks === 1 ? "" : "s"}`;
  const host = isPredicted(run) ? summary.platform : summary.hosts;
  return element("div",
    element("h3", isPredicted(run) ? "Predicted time" : "Recorded time"),
    element("p.headline", show(summary, timeKey(run), "seconds")),
    isPredicted(run) && element("p", "90% interval ", element("b", intervalOf(run))),
    element("p.faint", "region" in summary && `Region “${summary.region}”, `, ranks, host && ` on ${host}`));
}

function assumptions(run) {
  const notRun = run.summary.estimated_fraction;
  const basis = notRun === 1 ? "none of the compute was run at this size"
    : notRun ? `${formats.share(1 - notRun)} of the compute was really run, and the rest estimated from it`
    : "all of the compute was really run";
  return element("div.basis", element("h3", "What this rests on"),
    element("ul", run.warnings.map((warning) => element("li.warning", warning)),
      [basis, ...run.notes].map((note) => element("li", note))));
}

function answerCard(run) {
  const parts = meanParts(run, run.ranks);
  const whole = sum(Object.values(parts));
  const labels = Object.entries(partLabels(run)).map(([part, label]) =>
    [part, `${label} ${formats.share(parts[part] / (whole || 1))}, ${formats.seconds(parts[part])} a rank`]);
  const made = element("section", headline(run),
    element("div", element("h3", "Limited by"), element("p.verdict", run.efficiency.limit ?? "not known"),
      element("p", run.efficiency.advice)),
    assumptions(run),
    element("div.split", bar(parts, whole), legend(Object.fromEntries(labels))));
  made.id = "answer";
  return made;
}

function platformsCard(runs) {
  const predicted = runs.filter(isPredicted);
  if (predicted.length < 2) return null;
  const most = largest(predicted.map((run) => run.summary.high_seconds));
  const fastest = Math.min(...predicted.map((run) => run.summary.predicted_seconds));
  const chart = (run) => {
    const { low_seconds: low, high_seconds: high } = run.summary;
    const made = bar(meanParts(run, run.ranks), most);
    made.append(styled(element("span.interval"), { left: percent(low / most), width: percent((high - low) / most) }));
    return made;
  };
  return card("platforms", "whole", "Platforms side by side", "The same trace on each, with its 90% interval.",
    table(predicted, [
      ["Platform", runName, "text"],
      ["Time", (run) => element("b", formats.seconds(run.summary.predicted_seconds)), "number"],
      ["", chart, "chart"],
      ["Interval", intervalOf, "number"],
      ["To fastest", (run) => `${(fastest ? run.summary.predicted_seconds / fastest : 1).toFixed(2)}×`, "number"],
      ["Efficiency", (run) => show(run.efficiency, "parallel", "share"), "number"],
      ["Limited by", (run) => run.efficiency.limit, "text"]]));
}

function efficiencyCard({ efficiency }) {
  const factors = [
    ["parallel", 0, "Parallel efficiency", "mean compute / run time"],
    ["load_balance", 1, "Load balance", "mean / most compute"],
    ["communication", 1, "Communication", "most compute / run time"],
    ["serialisation", 2, "Serialisation", "most compute / ideal time"],
    ["transfer", 2, "Transfer", "ideal time / run time"],
  ].map(([key, level, name, meaning]) => ({ key, level, name, meaning }));
  const ideal = efficiency.ideal_seconds;
  return card("efficiency", "half", "Efficiency",
    `By the POP method.${ideal === null ? "" : ` On an ideal network this takes ${formats.seconds(ideal)}.`}`,
    table(factors, [
      ["Factor", ({ level, name }) => element(`span.level-${level}`, name), "text"],
      ["", ({ key }) => element(efficiency[key] !== null && efficiency[key] < 0.8 ? "b.poor" : "b",
        show(efficiency, key, "share")), "number"],
      ["", ({ key }) => bar({ compute: efficiency[key] }, 1), "chart"],
      ["", ({ meaning }) => element("span.faint", meaning), "text"]]));
}

function sensitivityCard(run) {
  if (!run.sensitivity?.length) return null;
  const base = run.summary.predicted_seconds;
  const names = { latency: "Latency", bandwidth: "Bandwidth", speed: "Core speed" };
  const change = (seconds) => {
    if (seconds === null) return "not measured";
    const share = base ? seconds / base - 1 : 0;
    const tone = Math.abs(share) < 0.01 ? "span.faint" : share < 0 ? "b.good" : "b.poor";
    return element(tone, `${share < -5e-4 ? "−" : "+"}${formats.share(Math.abs(share))}`);
  };
  const sides = run.sensitivity.map(({ figure, halved_seconds: halved, doubled_seconds: doubled }) =>
    (figure === "latency" ? { figure, better: halved, worse: doubled } : { figure, better: doubled, worse: halved }));
  const most = largest(sides.flatMap(({ better, worse }) => [base, better, worse]));
  const chart = ({ better, worse }) => (better === null || worse === null ? ""
    : bar({ track: Math.min(base, better), good: Math.max(0, base - better), poor: Math.max(0, worse - base) }, most));
  return card("sensitivity", "half", "What would help",
    "The predicted time with one figure of the platform twice as good, or twice as bad.",
    table(sides, [
      ["Figure", ({ figure }) => names[figure], "text"],
      ["Better", "better", "seconds"], ["", ({ better }) => change(better), "number"],
      ["", chart, "chart"],
      ["Worse", "worse", "seconds"], ["", ({ worse }) => change(worse), "number"]]));
}
