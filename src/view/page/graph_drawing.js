import { clamp, clipped, fill, html, svg } from "./dom.js";
import { memoryOf, titleOf } from "./graph_model.js";
import { NODE_HEIGHT, NODE_WIDTH, layOut } from "./layout.js";
import { ARROWS, Viewport } from "./viewport.js";

const LEGIBLE_SCALE = 0.7;

export function commonOpcodes(fold) {
  const counts = new Map();
  for (const { opcode } of fold.operations) counts.set(opcode, (counts.get(opcode) || 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function subtitleOf(node) {
  if (node.type === "fold") return commonOpcodes(node).slice(0, 4).map(([opcode]) => opcode).join(", ");
  if (node.type === "tensor") return `${node.shape} ${node.dtype} ${memoryOf(node)}`;
  return `#${node.magic}${node.file ? ` · line ${node.line}` : ""}`;
}

/** A fold bears the marks of what it holds. */
function marksOfNode(node) {
  const inside = node.type === "fold" ? node.operations : [node];
  const changed = inside.find((each) => each.change);
  return [node.callee && "call", changed && (changed === node ? node.change : "changed"),
    inside.some((each) => each.isWrong) && "wrong"].filter(Boolean);
}

function drawNode({ node, x, y }) {
  const marks = marksOfNode(node);
  const sign = marks.includes("wrong") ? "✕ " : { added: "+ ", removed: "− ", changed: "~ " }[node.change] || "";
  const box = { x: -NODE_WIDTH / 2, y: -NODE_HEIGHT / 2, width: NODE_WIDTH, height: NODE_HEIGHT };
  return svg("g", { class: ["node", node.type, ...marks].join(" "), transform: `translate(${x} ${y})` },
    svg("rect", { ...box, rx: node.type === "tensor" ? NODE_HEIGHT / 2 : 6 }),
    svg("text", { y: -3, class: "strong" }, clipped(`${sign}${node.callee ? "ƒx " : ""}${titleOf(node)}`, 20)),
    svg("text", { y: 13 }, clipped(subtitleOf(node), 28)));
}

function curve(from, to) {
  const top = from.y + NODE_HEIGHT / 2, bottom = to.y - NODE_HEIGHT / 2 - 5, middle = (top + bottom) / 2;
  return `M${from.x} ${top}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${bottom}`;
}

function edgePath(pairs) {
  const tips = new Set(pairs.map(([, to]) => to));
  return pairs.map((pair) => curve(...pair)).join("")
    + [...tips].map(({ x, y }) => `M${x - 3.5} ${y - NODE_HEIGHT / 2 - 6}l3.5 5l3.5 -5z`).join("");
}

/** The nodes of one fold. It tells `onSelect(node)`, `onOpen(node)` and `onBack()`. */
export class GraphDrawing {
  constructor(listeners) {
    this.listeners = listeners;
    this.layer = svg("g");
    this.element = html("div", { class: "drawing", role: "application", "aria-label": "Graph" },
      svg("svg", {}, this.layer));
    this.element.addEventListener("dblclick", () => this.chosen && listeners.onOpen(this.chosen.node));
    this.viewport = new Viewport(this.element, {
      isFree: true, key: (event) => this.onKey(event), pick: (x, y) => this.pick(x, y),
      scales: (x, y) => Array(2).fill([Math.min(1, x.room / x.extent, y.room / y.extent), 2]),
      draw: () => {
        const { x, y } = this.viewport;
        this.layer.setAttribute("transform", `translate(${x.offset} ${y.offset}) scale(${x.scale})`);
      },
    });
  }

  show(contents) {
    const { spots, width, height } = layOut(contents);
    this.spots = spots;
    this.chosen = this.viewport.anchor = null;
    for (const spot of spots.values()) spot.element = drawNode(spot);
    const pairs = contents.edges.map((edge) => edge.map((node) => spots.get(node)));
    this.ownEdges = svg("path", { class: "edge chosen" });
    fill(this.layer, svg("path", { class: "edge", d: edgePath(pairs) }), this.ownEdges,
      [...spots.values()].map((spot) => spot.element));
    this.viewport.show(width, height, () => {
      const { x, y } = this.viewport;
      this.viewport.fit();
      if (x.scale >= LEGIBLE_SCALE / 2) return;
      const top = [...spots.values()].reduce((a, b) => (b.y < a.y ? b : a));
      x.scale = y.scale = LEGIBLE_SCALE;
      x.centre(width * x.scale < x.room ? width / 2 : clamp(top.x, x.room / 2 / x.scale, width - x.room / 2 / x.scale));
      y.offset = 10;
    });
  }

  markFound(nodes) {
    const found = new Set(nodes);
    for (const { node, element } of this.spots.values()) {
      element.classList.toggle("found", (node.operations || [node]).some((each) => found.has(each)));
    }
  }

  select(node, shouldZoom) {
    if (this.chosen) this.chosen.element.classList.remove("chosen");
    const spot = this.chosen = this.spots.get(node);
    const edges = spot ? [...spot.above.map((each) => [each, spot]), ...spot.below.map((each) => [spot, each])] : [];
    this.ownEdges.setAttribute("d", edgePath(edges));
    if (spot) spot.element.classList.add("chosen");
    if (spot && shouldZoom && this.viewport.settle()) {
      const { x, y } = this.viewport;
      if (x.scale < LEGIBLE_SCALE) {
        x.scale = y.scale = 1;
        x.centre(spot.x);
        y.centre(spot.y);
      }
      this.viewport.reveal(spot.x, spot.y);
    }
    this.listeners.onSelect(node);
  }

  pick(x, y) {
    const isHit = (spot) => Math.abs(spot.x - x) <= NODE_WIDTH / 2 && Math.abs(spot.y - y) <= NODE_HEIGHT / 2;
    const spot = [...this.spots.values()].find(isHit);
    this.select(spot && spot.node);
  }

  /** Up and down follow an edge where there is one. */
  neighbour([dx, dy]) {
    const all = [...this.spots.values()], here = this.chosen;
    if (!here) return all[0];
    const linked = dx ? [] : dy > 0 ? here.below : here.above;
    const lieThatWay = (spot) => (dx ? spot.y === here.y && (spot.x - here.x) * dx > 0 : (spot.y - here.y) * dy > 0);
    const distance = (spot) => Math.hypot(spot.x - here.x, spot.y - here.y);
    return [...(linked.length ? linked : all.filter(lieThatWay))].sort((a, b) => distance(a) - distance(b))[0];
  }

  onKey({ key }) {
    const next = ARROWS[key] && this.neighbour(ARROWS[key]);
    if (next) this.select(next.node, true);
    else if (key === "Enter" && this.chosen) this.listeners.onOpen(this.chosen.node);
    else if (key === "Backspace" || key === "Escape") this.listeners.onBack();
    else return key in ARROWS;
    return true;
  }
}
