import { clipped, counted, grouped, html, svg, ticks } from "./dom.js";
import { titleOf } from "./graph_model.js";

const MOST_BUFFERS_DRAWN = 4000;

/** The places of the first and the last operation that use a tensor. */
export function lifetimeOf({ writers, readers }) {
  const places = [...writers, ...readers].map((operation) => operation.place).sort((a, b) => a - b);
  return places.length ? [places[0], places[places.length - 1]] : null;
}

export function hasBuffer(tensor) {
  return tensor.address !== null && tensor.writers.length + tensor.readers.length > 0;
}

function memoryChart(memory, tensors, operations, onSelect) {
  const box = { left: 70, right: 990, top: 8, bottom: 228 };
  const peak = tensors.reduce((most, tensor) => Math.max(most, tensor.address[1]), 1);
  const xOf = (place) => box.left + (place / operations) * (box.right - box.left);
  const yOf = (address) => box.bottom - (address / peak) * (box.bottom - box.top);
  const blocks = tensors.slice(0, MOST_BUFFERS_DRAWN).map((tensor) => {
    const [first, last] = lifetimeOf(tensor), [begin, end] = tensor.address;
    const width = Math.max(xOf(last + 1) - xOf(first), 2), height = Math.max(yOf(begin) - yOf(end), 2);
    const label = `${titleOf(tensor)}: bytes ${begin} to ${end - 1}, operations ${first} to ${last}`;
    const tone = tensor.writers.some((writer) => writer.isWrong) ? "wrong" : "";
    return svg("g", { class: `buffer ${tone}`, tabindex: 0, "aria-label": label, onfocus: () => onSelect(tensor) },
      svg("rect", { x: xOf(first), y: yOf(end), width, height, rx: 2 }, svg("title", {}, label)),
      width > 44 && height > 13
        && svg("text", { x: xOf(first) + 4, y: yOf(end) + 11 }, clipped(titleOf(tensor), Math.floor(width / 7))));
  });
  const cut = tensors.length > blocks.length ? `; the first ${grouped(blocks.length)} are drawn` : "";
  return html("figure", {},
    html("h4", {}, `${memory || "Memory"} `,
      html("span", { class: "muted" }, `${counted(tensors.length, "buffer")} in ${counted(peak, "byte")}${cut}`)),
    svg("svg", { class: "chart", viewBox: "0 0 1000 262" },
      ticks(0, peak, 4, 1).map((address) => [
        svg("line", { x1: box.left, x2: box.right, y1: yOf(address), y2: yOf(address), class: "rule" }),
        svg("text", { x: box.left - 6, y: yOf(address) + 4, "text-anchor": "end" }, grouped(address))]),
      ticks(0, operations - 1, 12, 1).map((place) =>
        svg("text", { x: xOf(place + 0.5), y: 243, "text-anchor": "middle" }, String(place))),
      svg("text", { x: box.right, y: 258, "text-anchor": "end" }, "address against operations, in their order →"),
      blocks));
}

export function bufferCharts(graph, onSelect) {
  const buffers = graph.tensors.filter(hasBuffer);
  return [...new Set(buffers.map((tensor) => tensor.asis))].sort().map((memory) =>
    memoryChart(memory, buffers.filter((tensor) => tensor.asis === memory), graph.operations.length, onSelect));
}
