import { bufferCharts, hasBuffer } from "./buffers.js";
import { badge, button, chooser, counted, factList, fill, grouped, html, legend } from "./dom.js";
import { GraphDrawing } from "./graph_drawing.js";
import { contentsOf, foldWith, loadFunction, markChanges, searchGraph } from "./graph_model.js";
import { nodeDetails } from "./node_details.js";
import { Search } from "./search.js";

const OTHER_SIDE = { before: "after", after: "before" };

/** A place is {step, side, function}: a step is a file, or one body in one pass. */
export class GraphView {
  constructor(page) {
    this.page = page;
    Object.assign(this, page.graphs);
    this.callers = [];
    this.drawing = new GraphDrawing({
      onSelect: (node) => this.describe(node), onOpen: (node) => this.open(node), onBack: () => this.back(),
    });
    this.search = new Search("Search nodes", (query) => {
      const found = searchGraph(this.graph, query);
      this.drawing.markFound(found);
      return found;
    }, (node) => this.goTo(node));
    this.choices = html("div", { class: "toolbar" });
    this.tools = html("span", { class: "tools" });
    this.buffers = html("div", { class: "buffers" });
    this.details = html("aside", { "aria-live": "polite" });
    this.element = html("div", { class: "workbench" }, this.choices,
      html("div", { class: "toolbar" }, this.tools, this.search.element, this.drawing.viewport.buttons()),
      html("div", { class: "split" }, this.drawing.element, this.buffers, this.details));
  }

  start() {
    const wrong = this.page.wrong.find(Boolean);
    if (wrong) this.showWrong(wrong);
    else this.enterStep(0, "after");
  }

  showWrong(wrong) {
    this.callers = [];
    this.enter(wrong);
    const node = this.graph.operations.find((operation) => operation.isWrong);
    if (node) this.goTo(node);
  }

  /** Stays with the same function if the step has it, and else takes the one that says most. */
  enterStep(step, wanted) {
    const side = this.steps[step][wanted].length ? wanted : OTHER_SIDE[wanted], numbers = this.steps[step][side];
    const worth = (number) => {
      const { name, kind, operations } = this.functions[number];
      return (this.graph && name === this.graph.name ? 2e9 : kind === "Execute Graph" ? 1e9 : 0) + operations;
    };
    this.callers = [];
    this.enter({ step, side, function: numbers.reduce((a, b) => (worth(b) > worth(a) ? b : a)) });
  }

  /** The same function on the other side of the pass. */
  counterpart({ step, side, function: number }) {
    const { name, kind } = this.functions[number], others = this.steps[step][OTHER_SIDE[side]];
    const ofKind = (numbers) => numbers.filter((each) => this.functions[each].kind === kind);
    return others.find((each) => this.functions[each].name === name)
      || ofKind(others)[ofKind(this.steps[step][side]).indexOf(number)];
  }

  enter(place) {
    this.place = place;
    const graph = this.graph = loadFunction(place.function), step = this.steps[place.step];
    this.changes = null;
    if (step.before.length > 0 && step.after.length > 0) {
      const other = this.counterpart(place) && loadFunction(this.counterpart(place));
      this.changes = place.side === "after" ? markChanges(other, graph) : markChanges(graph, other);
    }
    for (const wrong of this.page.wrong) {
      if (!wrong || ["step", "side", "function"].some((key) => wrong[key] !== place[key])) continue;
      for (const operation of graph.operations) if (operation.magic === wrong.magic) operation.isWrong = true;
    }
    this.showFold(graph.whole);
  }

  showFold(fold) {
    this.fold = fold;
    this.showsBuffers = false;
    this.drawing.show(contentsOf(this.graph, fold));
    this.search.refresh(this.searched !== this.graph);
    this.searched = this.graph;
    this.furnish();
    this.describe();
  }

  goTo(node) {
    const isShown = !this.showsBuffers && this.drawing.spots.has(node);
    if (!isShown) this.showFold(foldWith(this.graph, node));
    this.drawing.select(node, true);
  }

  /** A leaf that two bodies call is filed under one of them. */
  calleeOf(node) {
    if (!node.callee) return null;
    const { side } = this.place, own = this.steps[this.place.step];
    for (const step of [own, ...this.steps.filter((each) => each.pass === own.pass), ...this.steps]) {
      const number = step[side].find((each) => this.functions[each].hash === node.callee);
      if (number) return { step: this.steps.indexOf(step), side, function: number };
    }
    return null;
  }

  open(node) {
    if (node.type === "fold") this.showFold(node);
    const callee = this.calleeOf(node);
    if (callee) {
      this.callers.push([this.place, node.place]);
      this.enter(callee);
    }
    this.drawing.element.focus();
  }

  back() {
    const { fold } = this;
    if (fold.parent) {
      this.showFold(fold.parent);
      this.drawing.select(fold, true);
    } else if (this.callers.length > 0) {
      const [place, call] = this.callers.pop();
      this.enter(place);
      this.goTo(this.graph.operations[call]);
    }
    this.drawing.element.focus();
  }

  flip() {
    const { chosen } = this.drawing, partner = chosen && chosen.node.partner;
    const side = OTHER_SIDE[this.place.side], number = this.counterpart(this.place);
    if (number) this.enter({ step: this.place.step, side, function: number });
    else this.enterStep(this.place.step, side);
    if (partner) this.goTo(this.graph.operations[partner.place]);
  }

  nextChange() {
    const changed = this.graph.operations.filter((operation) => operation.change), { chosen } = this.drawing;
    this.goTo(changed[(changed.indexOf(chosen && chosen.node) + 1) % changed.length]);
  }

  stepChoosers() {
    const { step, side } = this.place, here = this.steps[step];
    const bodyOf = ({ kernel, body }) => (kernel && kernel !== this.steps[0].kernel ? `${body} (${kernel})` : body);
    const bodies = [...new Set(this.steps.map(bodyOf))];
    const stepsOf = (body) => this.steps.filter((each) => bodyOf(each) === body);
    const choose = (chosen) => this.enterStep(this.steps.indexOf(chosen), side);
    const passes = stepsOf(bodyOf(here)), numbers = here[side];
    const nameOfPass = ({ pass, before, after }) => pass + (String(before) === String(after) ? " (no change)" : "");
    return [
      bodies.length > 1 && chooser("Body or file", bodies, bodies.indexOf(bodyOf(here)), (i) =>
        choose(stepsOf(bodies[i]).find((each) => each.pass === here.pass) || stepsOf(bodies[i])[0])),
      here.pass && chooser("Pass", passes.map(nameOfPass), passes.indexOf(here), (i) => choose(passes[i])),
      chooser("Function", numbers.map((each) => `${this.functions[each].kind}: ${this.functions[each].name}`),
        numbers.indexOf(this.place.function), (i) => this.enter({ step, side, function: numbers[i] })),
    ];
  }

  /** Builds the toolbars anew, and keeps the focus on the control that had it. */
  furnish() {
    const { graph, changes, showsBuffers } = this;
    const nameOf = (control) => control.getAttribute("aria-label") || control.textContent;
    const focused = document.activeElement.matches("select, button") && nameOf(document.activeElement);
    const toggle = (text, isOn, act) => button(text, () => isOn || act(), { "aria-pressed": String(isOn) });
    const showBuffers = (isOn) => () => { this.showsBuffers = isOn; this.furnish(); };
    fill(this.choices, html("strong", { class: "kind" }, graph.kind), this.stepChoosers());
    fill(this.tools,
      (this.fold.parent || this.callers.length > 0) && button("← Back", () => this.back()),
      this.fold.parent && html("span", { class: "muted" }, `operations ${this.fold.name}`),
      graph.tensors.some(hasBuffer) && html("span", { class: "joined" },
        toggle("Graph", !showsBuffers, showBuffers(false)), toggle("Buffers", showsBuffers, showBuffers(true))),
      changes && [
        html("span", { class: "joined" }, toggle("Before", this.place.side === "before", () => this.flip()),
          toggle("After", this.place.side === "after", () => this.flip())),
        html("span", { class: "changes" }, [["added", "good"], ["removed", "bad"], ["changed", "warn"]].map(
          ([change, tone]) => [badge(`${grouped(changes[change])} ${change}`, changes[change] ? tone : "plain"), " "])),
        graph.operations.some((operation) => operation.change) && button("Next change", () => this.nextChange())]);
    this.drawing.element.hidden = showsBuffers;
    this.buffers.hidden = !showsBuffers;
    fill(this.buffers, showsBuffers && bufferCharts(graph, (tensor) => this.describe(tensor)));
    const again = [...this.element.querySelectorAll("select, button")].find((each) => nameOf(each) === focused);
    if (again) again.focus();
  }

  describe(node) {
    const { graph } = this;
    if (node) {
      fill(this.details, nodeDetails(this.page, node, {
        goTo: (other) => { this.goTo(other); this.drawing.element.focus(); },
        open: node.type === "fold" || this.calleeOf(node) ? () => this.open(node) : null,
        isBefore: this.place.side === "before",
      }));
      return;
    }
    fill(this.details, html("h3", {}, graph.name),
      html("p", {}, `${counted(graph.operations.length, "operation")}, ${counted(graph.tensors.length, "tensor")}`),
      legend([["operation", "operation"], ["tensor", "tensor"], ["call", "call or fold"]]),
      factList([["click, arrows", "choose a node"], ["double click, Enter", "open a call or a fold"],
        ["Backspace", "go back"], ["wheel, + − 0", "zoom"], ["drag, Shift+arrows", "move"], ["/", "search"]]));
  }
}
