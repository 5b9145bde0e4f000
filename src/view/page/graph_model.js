// A function of a graph file as nodes, what a pass changed in it, and its folds. graph_shelf.cpp writes the rows.
import { clamp, counted, grouped, readData } from "./dom.js";

const MOST_NODES_DRAWN = 900;
const MOST_FOLDS = 48;

/** Each operation after those that it reads from, and right after them where that can be. */
function dependencyOrder(operations) {
  const order = [], isSeen = new Uint8Array(operations.length);
  const isRead = (operation) => operation.outputs.some((tensor) => tensor.readers.length > 0);
  for (const root of [...operations.filter((each) => !isRead(each)), ...operations]) {
    const stack = [root];
    while (stack.length > 0) {
      const operation = stack.pop();
      if (isSeen[operation.place] === 1) order.push(operation);
      if (isSeen[operation.place]) {
        isSeen[operation.place] = 2;
        continue;
      }
      isSeen[operation.place] = 1;
      stack.push(operation);
      const visit = (earlier) => isSeen[earlier.place] || stack.push(earlier);
      for (let i = operation.inputs.length - 1; i >= 0; i--) operation.inputs[i].writers.forEach(visit);
      operation.waits.forEach(visit);
    }
  }
  return order;
}

export function loadFunction(number) {
  const { name, kind, texts, ...rows } = readData(`function-${number}`);
  const tensors = rows.tensors.map((row) => ({
    type: "tensor", magic: row[0], name: texts[row[1]], shape: texts[row[2]], dtype: texts[row[3]],
    asis: texts[row[4]], tobe: texts[row[5]], facts: texts[row[6]], address: row.length > 7 ? row.slice(7) : null,
    writers: [], readers: [],
  }));
  const tensorAt = (place) => tensors[place];
  const operations = rows.operations.map((row, place) => ({
    type: "operation", place, magic: row[0], opcode: texts[row[1]], inputs: row[2].map(tensorAt),
    outputs: row[3].map(tensorAt), file: texts[row[4]], line: row[5], facts: texts[row[6]], callee: texts[row[7]],
    waits: [],
  }));
  for (const operation of operations) {
    for (const tensor of operation.inputs) tensor.readers.push(operation);
    for (const tensor of operation.outputs) tensor.writers.push(operation);
  }
  for (const [from, to] of rows.waits || []) operations[to].waits.push(operations[from]);
  return { number, name, kind, tensors, operations, whole: foldOf(dependencyOrder(operations), null) };
}

export function memoryOf({ asis, tobe }) {
  return asis === tobe ? asis : `${asis} → ${tobe}`;
}

export function titleOf(node) {
  if (node.type === "fold") return counted(node.operations.length, "operation");
  return node.type === "tensor" ? node.name || `tensor ${node.magic}` : node.opcode;
}

export function searchGraph({ operations, tensors }, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (node) => (node.type === "tensor"
    ? `${titleOf(node)} #${node.magic} ${node.shape.replace(/ /g, "")} ${node.dtype} ${node.asis} ${node.tobe}`
    : `${node.opcode} #${node.magic} ${node.file}:${node.line} ${node.facts}`).toLowerCase();
  return words.length === 0 ? [] : [...operations, ...tensors].filter((node) => {
    const text = textOf(node);
    return words.every((word) => text.includes(word));
  });
}

/** What an operation is, without the numbers that passes give anew. */
function signatureOf(operation) {
  const box = (tensor) => [tensor.shape, tensor.dtype, tensor.asis, tensor.tobe, tensor.facts, tensor.address];
  const origin = ({ writers: [writer] }) => (writer ? [writer.opcode, writer.line] : "");
  const { opcode, line, facts, inputs, outputs } = operation;
  return [opcode, line, facts, inputs.map(box), inputs.map(origin), outputs.map(box)].join("|");
}

/** Gives each operation its `change` and its `partner` on the other side, and counts the changes. */
export function markChanges(before, after) {
  const sides = [before, after].map((graph) => (graph ? graph.operations : []));
  for (const operation of sides.flat()) operation.signature = signatureOf(operation);
  const keys = [(each) => `${each.magic} ${each.signature}`, (each) => each.signature,
    (each) => `${each.magic} ${each.line}`, (each) => `${each.opcode} ${each.line}`];
  for (const keyOf of keys) {
    const waiting = new Map();
    for (const old of sides[0].filter((each) => !each.partner).reverse()) {
      if (!waiting.has(keyOf(old))) waiting.set(keyOf(old), []);
      waiting.get(keyOf(old)).push(old);
    }
    for (const fresh of sides[1].filter((each) => !each.partner)) {
      const old = (waiting.get(keyOf(fresh)) || []).pop();
      if (old) [old.partner, fresh.partner] = [fresh, old];
    }
  }
  sides.forEach((operations, side) => operations.forEach((each) => {
    if (!each.partner) each.change = side ? "added" : "removed";
    else each.change = each.signature === each.partner.signature ? "" : "changed";
  }));
  const count = (side, change) => sides[side].filter((each) => each.change === change).length;
  return { added: count(1, "added"), removed: count(0, "removed"), changed: count(1, "changed") };
}

function foldOf(operations, parent) {
  return { type: "fold", operations, parent };
}

/** The folds in a fold; none if its own nodes are few enough to draw. */
export function foldsIn(fold) {
  if (fold.folds) return fold.folds;
  const { operations } = fold;
  const tensors = new Set();
  for (const { inputs, outputs } of operations) {
    if (operations.length + tensors.size > MOST_NODES_DRAWN) break;
    for (const tensor of [...inputs, ...outputs]) tensors.add(tensor);
  }
  fold.folds = [];
  if (operations.length + tensors.size <= MOST_NODES_DRAWN || operations.length === 1) return fold.folds;
  const length = Math.ceil(operations.length / clamp(Math.ceil(operations.length / 200), 2, MOST_FOLDS));
  for (let first = 0; first < operations.length; first += length) {
    const part = foldOf(operations.slice(first, first + length), fold);
    part.name = `${grouped(first + 1)} to ${grouped(first + part.operations.length)}`;
    fold.folds.push(part);
  }
  return fold.folds;
}

/** The innermost fold that shows a node. */
export function foldWith(graph, node) {
  const operation = node.type === "tensor" ? node.writers[0] || node.readers[0] : node;
  let fold = graph.whole;
  while (operation && foldsIn(fold).length > 0) fold = fold.folds.find((each) => each.operations.includes(operation));
  return fold;
}

/** The nodes that a fold shows, and the edges between them. */
export function contentsOf(graph, fold) {
  const folds = foldsIn(fold), shownAs = new Array(graph.operations.length);
  for (const part of folds) for (const operation of part.operations) shownAs[operation.place] = part;
  if (folds.length === 0) for (const operation of fold.operations) shownAs[operation.place] = operation;
  const sources = new Map(folds.map((part) => [part, new Set()]));
  const add = (node) => sources.get(node) || sources.set(node, new Set()).get(node);
  const link = (from, to) => from && from !== to && add(to).add(from);
  for (const operation of fold.operations) {
    const node = shownAs[operation.place];
    if (folds.length > 0) {
      for (const tensor of operation.inputs) for (const writer of tensor.writers) link(shownAs[writer.place], node);
    } else {
      const inputs = operation.inputs.slice(0, MOST_NODES_DRAWN);
      inputs.forEach(add);
      add(node);
      for (const tensor of inputs) link(tensor, node);
      for (const tensor of operation.outputs.slice(0, MOST_NODES_DRAWN)) link(node, tensor);
    }
    for (const earlier of operation.waits) link(shownAs[earlier.place], node);
  }
  return { nodes: [...sources.keys()], edges: [...sources].flatMap(([to, all]) => [...all].map((from) => [from, to])) };
}
