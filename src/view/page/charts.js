import { clipped, counted, grouped, html, legend, rounded, svg } from "./dom.js";

function chart(kind, label, width, height, ...parts) {
  return svg("svg", { class: `chart ${kind}`, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    parts);
}

function caption(x, y, anchor, text, kind = "") {
  return svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
}

/** Lines at powers of ten, and the height of a value among them. */
function logarithmicAxis(least, most, { left, right, top, bottom }) {
  const low = Math.floor(Math.log10(least)), high = Math.max(Math.ceil(Math.log10(most)), low + 1);
  const heightOf = (value) => bottom - ((Math.log10(value) - low) / (high - low)) * (bottom - top);
  const lines = [];
  for (let power = high; power > low; power -= Math.ceil((high - low) / 5)) {
    const y = heightOf(10 ** power);
    lines.push(svg("line", { x1: left, x2: right, y1: y, y2: y, class: "rule" }),
      caption(left - 6, y + 4, "end", Math.abs(power) < 4 ? rounded(10 ** power) : `1e${power}`));
  }
  lines.push(svg("line", { x1: left, x2: right, y1: bottom, y2: bottom, class: "axis" }));
  return [lines, heightOf];
}

/** The bins are those of picture.cpp. */
export function ulpHistogram({ dtype, matching, wrong }) {
  const last = wrong.length - 1;
  const power = (n) => (n < 10 ? String(2 ** n) : n < 20 ? `${2 ** (n - 10)}K` : `${2 ** (n - 20)}M`);
  const nameOf = (bin) => {
    if (bin === 0 || bin === last) return bin ? "NaN, ∞" : "0";
    return bin === last - 1 ? `>${power(bin - 2)}` : `≤${power(bin - 1)}`;
  };
  const highest = wrong.reduce((found, count, bin) => (count + matching[bin] ? bin : found), 6);
  const box = { left: 44, right: 1050, top: 10, bottom: 130 };
  const [axis, heightOf] = logarithmicAxis(0.5, Math.max(...matching, ...wrong), box);
  const width = (box.right - box.left) / (highest + 1);
  const bins = wrong.slice(0, highest + 1).map((_, bin) => {
    const middle = box.left + (bin + 0.5) * width;
    const bars = [["matching", matching[bin]], ["wrong", wrong[bin]]].filter(([, count]) => count);
    const thickness = Math.min(width * 0.8, 72) / bars.length;
    return [caption(middle, box.bottom + 16, "middle", nameOf(bin)), bars.map(([kind, count], i) => svg("rect", {
      x: middle + (i - bars.length / 2) * thickness, y: heightOf(count), width: thickness - 1,
      height: box.bottom - heightOf(count), rx: 2, class: kind,
    }, svg("title", {}, `${nameOf(bin)} ULP: ${counted(count, `${kind} element`)}`)))];
  });
  return html("figure", {}, html("h4", {}, `Elements by their error, in ULP of ${dtype}`),
    chart("histogram", "Histogram of the error in ULP", 1060, 152, axis, bins),
    legend([["matching", "within the tolerance"], ["wrong", "wrong"]]));
}

/** Keeps the first wrong point of each stretch, or else its highest. */
function thinned(points, most) {
  const length = Math.ceil(points.length / most), kept = [];
  for (let i = 0; i < points.length; i += length) {
    const stretch = points.slice(i, i + length);
    kept.push(stretch.find((point) => point.isWrong) || stretch.reduce((a, b) => (b.value > a.value ? b : a)));
  }
  return kept;
}

/** Each point is {name, value, isWrong}. The value is null where none was measured. */
export function growthChart(title, all, alarm = "first wrong") {
  const points = thinned(all, 500);
  const sizes = points.map((point) => point.value).filter((value) => value > 0 && value < Infinity);
  const box = { left: 90, right: 1050, top: 22, bottom: 150 };
  const [least, most] = sizes.length ? [Math.min(...sizes) / 2, Math.max(...sizes)] : [0.1, 1];
  const [axis, heightOf] = logarithmicAxis(least, most, box);
  const xOf = (i) => box.left + ((i + 0.5) / points.length) * (box.right - box.left);
  const yOf = ({ value }) => (value === 0 ? box.bottom : Number.isFinite(value) ? heightOf(value) : box.top);
  const path = points.map((point, i) => (point.value === null ? "" : `${xOf(i)},${yOf(point)}`)).join(" ");
  const first = points.findIndex((point) => point.isWrong), every = Math.ceil(points.length / 48);
  const marks = points.map((point, i) => [
    (point.value !== null || point.isWrong) && svg("circle", {
      cx: xOf(i), cy: yOf(point), r: point.isWrong ? 5 : 3, class: point.isWrong ? "wrong" : "matching",
    }, svg("title", {}, `${point.name}: ${rounded(point.value) || "not measured"}`)),
    i % every === 0 && svg("text", { transform: `translate(${xOf(i) + 3} 164) rotate(-45)`, "text-anchor": "end" },
      clipped(point.name, 22)),
  ]);
  const isLate = first > points.length / 2;
  return html("figure", {}, html("h4", {}, title), chart("growth", title, 1060, 265, axis,
    caption(box.left - 6, box.bottom + 4, "end", "0"), svg("polyline", { points: path }), marks,
    first >= 0 && caption(xOf(first) + (isLate ? -9 : 9), yOf(points[first]) - 8, isLate ? "end" : "start",
      `${alarm}: ${clipped(points[first].name, 60)}`, "alarm")));
}

/** The core words each access of a race as "writes ... on pipe V", or "... on cube core 3". */
function accessOf(text, location) {
  const found = /^(.*?),? on ((?:pipe|(?:cube |vector )?core) \w+)$/.exec(text);
  return found && location && { what: found[1].replace(/`/g, ""), lane: found[2], line: location.line };
}

/** Null for a finding that is no race. */
export function raceChart(finding) {
  if (finding.cause !== "missing-sync" && finding.cause !== "core-overlap") return null;
  const accesses = [...finding.related.map((other) => accessOf(other.role, other)).filter(Boolean).slice(0, 1),
    accessOf(finding.label, finding.location)].filter(Boolean);
  if (accesses.length < 2) return null;
  const isOneLane = accesses[0].lane === accesses[1].lane;
  const lanes = accesses.map(({ what, lane, line }, i) => {
    const x = 130 + 290 * i, y = 30 + 46 * i;
    return [
      !(isOneLane && i) && caption(10, y + (isOneLane ? 44 : 21), "start", lane, "strong"),
      svg("line", { x1: 100, x2: 1040, y1: y + 17, y2: y + 17, class: "axis" }),
      svg("rect", { x, y, width: 520, height: 34, rx: 5, class: i ? "primary" : "related" }),
      caption(x + 12, y + 21, "start", clipped(`line ${grouped(line)}: ${what}`, 72), "strong"),
    ];
  });
  const label = `${accesses[0].lane} and ${accesses[1].lane}, with nothing to order them`;
  return html("figure", {}, chart("race", label, 1060, 138,
    svg("rect", { x: 420, y: 4, width: 230, height: 118, rx: 5, class: "overlap" }), lanes,
    caption(535, 21, "middle", "nothing orders them", "alarm"),
    caption(1040, 132, "end", "one possible timing, not to scale →")));
}
