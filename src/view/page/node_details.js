import { lifetimeOf } from "./buffers.js";
import { badge, button, counted, factList, grouped, html, parseFacts } from "./dom.js";
import { commonOpcodes } from "./graph_drawing.js";
import { memoryOf, titleOf } from "./graph_model.js";
import { quotedLine } from "./source.js";

const MOST_LINKS = 12;

function links(nodes, goTo) {
  const label = (node) => (node.type === "tensor"
    ? `${titleOf(node)} ${node.shape} ${node.dtype} ${memoryOf(node)}` : `${node.opcode} #${node.magic}`);
  return nodes.length > 0 && [
    nodes.slice(0, MOST_LINKS).map((node) => button(label(node), () => goTo(node), { class: "link" })),
    nodes.length > MOST_LINKS && `and ${grouped(nodes.length - MOST_LINKS)} more`];
}

function tensorFacts(tensor) {
  return [["shape", tensor.shape], ["dtype", tensor.dtype], ["asis", tensor.asis], ["tobe", tensor.tobe],
    ...parseFacts(tensor.facts), ["bytes", tensor.address && `${tensor.address[0]} to ${tensor.address[1] - 1}`]];
}

/** All that `markChanges` compares, by name. */
function comparedFacts(operation) {
  const ofOperands = (role, tensors) => tensors.flatMap((tensor, i) =>
    tensorFacts(tensor).map(([name, value]) => [`${role} ${i + 1} ${name}`, value]));
  const origins = operation.inputs.map(({ writers: [writer] }, i) =>
    [`input ${i + 1} from`, writer && `${writer.opcode}, line ${writer.line}`]);
  return new Map([["opcode", operation.opcode], ["line", String(operation.line)], ...parseFacts(operation.facts),
    ...origins, ...ofOperands("input", operation.inputs), ...ofOperands("output", operation.outputs)]);
}

function changeList(before, after) {
  const [old, fresh] = [before, after].map(comparedFacts);
  const names = [...new Set([...old.keys(), ...fresh.keys()])].filter((name) => old.get(name) !== fresh.get(name));
  return [html("h4", {}, "What the pass changed"), factList(names.slice(0, 40).map((name) =>
    [name, [html("del", {}, old.get(name) || "none"), " ", html("ins", {}, fresh.get(name) || "none")]]))];
}

/** `open` is null for a node that holds no graph. */
export function nodeDetails(page, node, { goTo, open, isBefore }) {
  const heading = html("h3", {}, titleOf(node), " ", node.isWrong && badge("first wrong node", "bad"),
    node.change && badge(node.change, { added: "good", removed: "bad", changed: "warn" }[node.change]));
  if (node.type === "fold") {
    return [heading, button("Unfold", open),
      factList(commonOpcodes(node).slice(0, 20).map(([opcode, count]) => [opcode, grouped(count)]))];
  }
  if (node.type === "tensor") {
    const lifetime = node.address && lifetimeOf(node);
    return [heading, factList([["magic", String(node.magic)], ...tensorFacts(node),
      lifetime && ["lives", `${counted(lifetime[1] - lifetime[0] + 1, "operation")}, from ${lifetime[0]}`],
      ["written by", links(node.writers, goTo)], ["read by", links(node.readers, goTo)]])];
  }
  return [heading, open && button("Open its graph", open),
    node.callee && !open && html("p", { class: "muted" }, "The function that it calls is in no file of this page."),
    node.change === "changed" && (isBefore ? changeList(node, node.partner) : changeList(node.partner, node)),
    factList([["magic", String(node.magic)], ["source", quotedLine(page, node.file, node.line)],
      ["inputs", links(node.inputs, goTo)], ["outputs", links(node.outputs, goTo)],
      ["waits for", links(node.waits, goTo)], ...parseFacts(node.facts)])];
}
