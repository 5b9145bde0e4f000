import { growthChart, raceChart, ulpHistogram } from "./charts.js";
import { badge, button, counted, factList, grouped, html, prose, readData, rounded, table } from "./dom.js";
import { ErrorMap } from "./error_map.js";
import { excerpt, patchView } from "./source.js";

const TONES = {
  bug: "bad", fails: "bad", wrong: "bad", "still wrong": "bad", pass: "good", passes: "good", same: "good",
  acceptable: "good", rounding: "good", inconclusive: "warn", undecided: "warn", mixed: "warn",
};

function outcome(word) {
  return badge(word, TONES[word] || "plain");
}

function section(title, ...parts) {
  return html("section", { class: "card" }, html("h2", {}, title), parts);
}

function marksOf(finding) {
  return [
    finding.location && { ...finding.location, text: finding.label, isPrimary: true },
    ...finding.related.map((other) => ({ ...other, text: other.role })),
    ...finding.callers.map((caller) => ({ ...caller, text: "calls it" })),
  ].filter((mark) => mark && mark.file);
}

function findingCard(page, finding, tone, showNode) {
  const evidence = Object.entries(finding.evidence).map(([name, value]) => [name, String(value)]);
  return html("section", { class: `card finding ${tone}` },
    html("h2", {}, badge(finding.cause, tone), " ", prose(finding.message)),
    excerpt(page, marksOf(finding)), raceChart(finding),
    factList([["seen", prose(finding.seen)], ["fix", prose(finding.fix)],
      [finding.confirmed ? "confirmed" : "not confirmed", prose(finding.experiment)]].filter((row) => row[1].join(""))),
    showNode && html("p", {}, button("Show the first wrong node", showNode)),
    finding.patch && patchView(finding.patch),
    evidence.length > 0 && html("details", {}, html("summary", {}, "Evidence"), factList(evidence)));
}

/** The ops on the lines that the findings name are marked. */
function opsChart({ findings }, growth) {
  const isBlamed = (place) => place && findings.some(({ location }) =>
    location && location.file === place.file && location.line === place.line);
  const points = growth.map(({ call, location, error }, i) => ({
    name: location && i < growth.length - 1 ? `${location.line}: ${call}` : call,
    value: Number(error), isWrong: Boolean(isBlamed(location)),
  }));
  return growthChart("The rounding error after each op, against fp64; then the whole error", points, "the finding");
}

function comparisonCard(page, comparison, place) {
  const { name, count, mismatches, provenance, standard } = comparison;
  const body = html("div");
  const figures = [["largest error", rounded(comparison.max_abs)], ["mean error", rounded(comparison.mean_abs)],
    ["largest relative", rounded(comparison.max_rel)], ["cosine", rounded(comparison.cosine, 7)],
    ["rtol, atol", `${rounded(comparison.rtol)}, ${rounded(comparison.atol)}`],
    [`[${comparison.shape.join(", ")}]`, comparison.actual_dtype]].filter(([, value]) => value);
  const facts = [
    ...comparison.patterns.map((pattern) => [pattern.kind, prose(pattern.description)]),
    provenance && ["origin", prose(provenance.sentence)],
    comparison.golden_source && ["golden", prose(comparison.golden_source)],
    standard && [standard.name, [outcome(standard.passed ? "passes" : "fails"), " ", prose(standard.rule)]],
    ...comparison.suspects.map(({ cause, symptom, check }) => [`perhaps ${cause}`, prose(`${symptom}; ${check}`)]),
  ];
  const draw = () => {
    if (body.firstChild) return;
    const kept = readData(`picture-${place}`);
    body.append(html("div", { class: "figures" },
      figures.map(([label, value]) => html("div", {}, html("b", {}, value), label))), factList(facts));
    const hasMap = kept || (comparison.map && comparison.map.wrong.length > 0 && count > 0);
    if (hasMap) body.append(new ErrorMap(page, comparison, kept).render());
    if (kept) body.append(ulpHistogram(kept.histogram));
    if (comparison.growth) body.append(opsChart(page.report, comparison.growth));
  };
  const title = [`${grouped(mismatches)} of ${counted(count, "element")} `, name && ["of ", html("code", {}, name)]];
  const card = html("details", { class: "card comparison", ontoggle: draw },
    html("summary", {}, html("h2", {}, title, " differ")), body);
  return { card, open: () => { card.open = true; draw(); } };
}

function comparisonCards(page) {
  const all = page.report.comparisons;
  const failed = all.map((each, place) => each.mismatches > 0 && comparisonCard(page, each, place)).filter(Boolean);
  for (const each of failed.slice(0, 2)) each.open();
  const matching = all.filter((each) => each.mismatches === 0);
  return [failed.map((each) => each.card), matching.length > 0 && section("Comparisons that match",
    table(["output", "shape", "type", "largest error"], matching,
      (each) => [each.name, `[${each.shape.join(", ")}]`, each.actual_dtype, rounded(each.max_abs)]))];
}

/** A stage's detail says "at [0, 3] it is 2.5, and was 2" of the element that moved most. */
function changeOf({ result, detail }) {
  const found = / it is (\S+), and was ([^\s;]+)/.exec(detail);
  if (found) return Math.abs(Number(found[1]) - Number(found[2]));
  return ["reference", "unchanged", "same"].includes(result) ? 0 : null;
}

function stageCards(stages) {
  return [...new Set(stages.map((stage) => stage.kernel))].map((kernel) => {
    const own = stages.filter((stage) => stage.kernel === kernel);
    const points = own.map((stage) => ({ ...stage, value: changeOf(stage), isWrong: stage.result === "wrong" }));
    return section(["The passes of ", html("code", {}, kernel)],
      growthChart("The largest change that each pass makes to the results", points),
      html("details", {}, html("summary", {}, counted(own.length, "stage")),
        table(["stage", "result", "detail"], own,
          (stage) => [stage.name, outcome(stage.result), prose(stage.detail)])));
  });
}

function networkCard({ operators, first_wrong: firstWrong }) {
  const points = operators.map((row, i) => ({
    name: row.actual || row.golden, isWrong: i === firstWrong,
    value: row.output_error === null ? null : Number(row.output_error),
  }));
  return section("The network", growthChart("The error of each operator's output", points),
    table(["part", "operator", "result", "error in", "error out", "detail"], operators, (row) => [
      row.part, row.actual || row.golden, outcome(row.result), rounded(row.input_error), rounded(row.output_error),
      prose(row.detail)]));
}

function watchedCard(page, watched) {
  const values = (glimpse) => glimpse && `${glimpse.dtype} × ${glimpse.count}: ${[].concat(glimpse.values).join(", ")}`;
  return section("Watched lines", watched.map(({ location, call, core, tile, operands, result }) => [
    location && excerpt(page, [{ ...location, text: `${call}, on core ${core}, tile ${tile}` }]),
    factList([...operands.map((each, i) => [`operand ${i + 1}`, values(each)]), ["result", values(result)]])]));
}

function reproductionCards({ sweep, reduction, replay }) {
  return [
    sweep && sweep.axes.map((axis) => section(`Sweep of ${axis.name}`, table(["value", "why", "result", "detail"],
      axis.runs, (run) => [String(run.value), run.why, outcome(run.result), prose(run.detail)]))),
    reduction && section("Reduction", factList([
      ...reduction.changes.map(({ name, before, after }) => [name, `${before} → ${after}`]),
      ["command", reduction.command], ["bundle", reduction.bundle]])),
    replay && section(`Replay of ${replay.kernel}`, table(["output", "saved hash", "hash now"], replay.outputs,
      (output) => [output.name, output.saved_hash, output.hash])),
  ];
}

export function reportView(page, showNode) {
  const { report } = page;
  const tone = TONES[report.verdict], { suppressed } = report;
  return html("div", { class: "report" },
    html("section", { class: `verdict ${tone}` }, html("strong", {}, report.verdict),
      html("h1", {}, prose(report.summary))),
    report.obstacles.map(({ kind, message, location }) => section([badge(kind, "warn"), " No verdict could be reached"],
      html("pre", {}, message), location && excerpt(page, [{ ...location, text: "", isPrimary: true }]))),
    report.findings.map((finding, i) =>
      findingCard(page, finding, tone, page.wrong[i] && (() => showNode(page.wrong[i])))),
    comparisonCards(page), stageCards(report.stages || []), report.network && networkCard(report.network),
    report.experiments.length > 0 && section("Experiments", table(["", "change", "the test", "conclusion"],
      report.experiments, (each) => [each.name, prose(each.change), outcome(each.result), prose(each.conclusion)])),
    report.watched.length > 0 && watchedCard(page, report.watched), reproductionCards(report),
    report.notes.length > 0 && html("h2", {}, "Notes, which do not change the verdict"),
    report.notes.map((note) => findingCard(page, note, "plain")),
    suppressed.length > 0 && html("h2", {}, "Suppressed by a comment on their line"),
    suppressed.map((finding) => findingCard(page, finding, "plain")),
    report.assumptions.length > 0 && section("Assumptions",
      html("ul", {}, report.assumptions.map((text) => html("li", {}, prose(text))))));
}
