import { button, chooser, clamp, counted, factList, fill, html, legend, parseFacts } from "./dom.js";
import { readData, rounded, ticks } from "./dom.js";
import { Search } from "./search.js";
import { ARROWS, Viewport, beginDrawing, clipToContent } from "./viewport.js";

const MOST_LINKS_DRAWN = 3000;
const LANE_KINDS = [["AIC", "cube"], ["AIV", "vector"], ["", "other"]];

/** Cube cores first, and times from the first task on. traces.h says what the rows hold. */
function loadTrace(number) {
  const { texts, unit, note, ...rows } = readData(`trace-${number}`);
  const origin = rows.tasks.reduce((least, row) => Math.min(least, row[1]), Infinity);
  const lanes = rows.lanes.map((name) =>
    ({ name, rank: LANE_KINDS.findIndex(([prefix]) => name.startsWith(prefix)), tasks: [] }));
  const tasks = rows.tasks.map(([lane, start, duration, name, facts]) => ({
    lane: lanes[lane], start: start - origin, end: start - origin + duration, name: texts[name], facts: texts[facts],
    earlier: [], later: [],
  }));
  const links = rows.links.map((pair) => pair.map((place) => tasks[place]));
  for (const [from, to] of links) {
    from.later.push(to);
    to.earlier.push(from);
  }
  tasks.sort((a, b) => a.start - b.start).forEach((task) => task.lane.tasks.push(task));
  lanes.sort((a, b) => a.rank - b.rank || a.name.localeCompare(b.name, "en", { numeric: true }));
  lanes.forEach((lane, row) => Object.assign(lane, { row, kind: LANE_KINDS[lane.rank][1] }));
  return { unit, note, lanes, tasks, links, span: tasks.reduce((most, task) => Math.max(most, task.end), 0) || 1 };
}

function nearestTask(lane, time) {
  const distance = (task) => Math.max(task.start - time, time - task.end, 0);
  const task = lane.tasks.reduce((a, b) => (distance(b) <= distance(a) ? b : a));
  return [task, distance(task)];
}

export class SwimlaneView {
  constructor(page) {
    this.canvas = html("canvas", { class: "drawing", role: "application", "aria-label": "Swimlane" });
    this.details = html("aside", { "aria-live": "polite" });
    this.viewport = new Viewport(this.canvas, {
      margins: [76, 24], draw: () => this.draw(), key: (event) => this.onKey(event), pick: (x, y) => this.pick(x, y),
      scales: (x, y) => [[x.room / x.extent, 1e7 / x.extent], Array(2).fill(clamp(y.room / y.extent, 14, 32))],
    });
    this.search = new Search("Search tasks", (query) => {
      const word = query.toLowerCase().trim(), textOf = (task) => `${task.name} ${task.facts.replace(/\t/g, " ")}`;
      this.found = word ? new Set(this.trace.tasks.filter((task) => textOf(task).toLowerCase().includes(word))) : null;
      this.viewport.update();
      return [...(this.found || [])];
    }, (task) => this.select(task));
    this.allLinks = html("input", { type: "checkbox", onchange: () => this.viewport.update() });
    this.element = html("div", { class: "workbench" },
      html("div", { class: "toolbar" }, html("strong", { class: "kind" }, "Swimlane"),
        html("span", { class: "tools" }, chooser("Trace", page.traces, 0, (number) => this.start(number)),
          html("label", {}, this.allLinks, " All dependencies")), this.search.element, this.viewport.buttons()),
      html("div", { class: "split" }, this.canvas, this.details));
  }

  start(number = 0) {
    const trace = this.trace = loadTrace(number);
    this.allLinks.checked = trace.links.length <= 300;
    this.viewport.show(trace.span, trace.lanes.length, () => { this.viewport.fit(); this.viewport.pan(0, 1e9); });
    this.search.refresh(true);
    this.select(null);
  }

  time(value) { return `${rounded(value, 7)} ${this.trace.unit}`; }

  summary() {
    const { lanes, tasks, links, span, note } = this.trace;
    const busy = LANE_KINDS.map(([, kind]) => {
      const own = lanes.filter((lane) => lane.kind === kind);
      const time = own.flatMap((lane) => lane.tasks).reduce((sum, task) => sum + task.end - task.start, 0);
      const share = rounded((100 * time) / span / own.length, 2);
      return own.length > 0 && [kind, `${counted(own.length, "lane")}, ${share}% busy`];
    }).filter(Boolean);
    return [html("h3", {}, `${counted(tasks.length, "task")} in ${this.time(span)}`),
      note && html("p", { class: "muted" }, note), legend(busy.map(([kind]) => [kind, kind])),
      factList([...busy, ["dependencies", String(links.length)], ["click, arrows", "choose a task"],
        ["wheel, + − 0", "zoom"], ["drag, Shift+arrows", "move"]])];
  }

  select(task) {
    this.chosen = task;
    const follow = (other) => () => { this.select(other); this.canvas.focus(); };
    const listed = (tasks) => tasks.slice(0, 40).map((other) =>
      button(`${other.name} on ${other.lane.name}`, follow(other), { class: "link" }));
    fill(this.details, !task ? this.summary() : [html("h3", {}, task.name), factList([
      ["core", task.lane.name], ["start", this.time(task.start)], ["duration", this.time(task.end - task.start)],
      ["waits for", listed(task.earlier)], ["holds up", listed(task.later)], ...parseFacts(task.facts)])]);
    if (task) this.viewport.reveal((task.start + task.end) / 2, task.lane.row + 0.5);
    this.viewport.update();
  }

  pick(time, row) {
    const lane = this.trace.lanes[Math.floor(row)];
    const [task, distance] = lane ? nearestTask(lane, time) : [null, 0];
    this.select(distance * this.viewport.x.scale < 5 ? task : null);
  }

  onKey({ key }) {
    if (key === "Escape") this.select(null);
    if (!ARROWS[key]) return false;
    const [dx, dy] = ARROWS[key], { lanes, tasks } = this.trace, here = this.chosen;
    const lane = here && lanes[here.lane.row + dy];
    if (!here) this.select(tasks[0]);
    else if (dx) this.select(lane.tasks[lane.tasks.indexOf(here) + dx] || here);
    else if (lane) this.select(nearestTask(lane, here.start)[0]);
    return true;
  }

  drawTasks(context, colour, lane) {
    const { x, y } = this.viewport, top = y.pixel(lane.row) + 2, height = y.scale - 4;
    let covered = -Infinity; // Tasks that share a pixel are drawn once.
    for (const task of lane.tasks) {
      const left = Math.max(x.pixel(task.start), x.margin), right = Math.min(x.pixel(task.end), x.end);
      const isFound = this.found && this.found.has(task);
      if (right < left || (right - left < 1 && right < covered && !isFound)) continue;
      const width = Math.max(right - left - 1, 2);
      covered = left + width;
      context.globalAlpha = this.found && !isFound ? 0.25 : 1;
      context.fillStyle = colour(lane.kind);
      context.fillRect(left, top, width, height);
      if (width < 30 || height < 12) continue;
      context.fillStyle = colour("panel");
      context.fillText(task.name.slice(0, (width - 6) / 7), left + 4, top + height / 2 + 1);
    }
    context.globalAlpha = 1;
  }

  drawLinks(context, links) {
    const { x, y } = this.viewport;
    context.beginPath();
    const inSight = links.filter(([from, to]) => from.end <= x.last && to.start >= x.first);
    for (const [from, to] of inSight.slice(0, MOST_LINKS_DRAWN)) {
      const x1 = x.pixel(from.end), y1 = y.pixel(from.lane.row + 0.5);
      const x2 = x.pixel(to.start), y2 = y.pixel(to.lane.row + 0.5), bend = Math.max((x2 - x1) / 2, 12);
      context.moveTo(x1, y1);
      context.bezierCurveTo(x1 + bend, y1, x2 - bend, y2, x2, y2);
      context.moveTo(x2 - 4, y2 - 3);
      context.lineTo(x2, y2);
      context.lineTo(x2 - 4, y2 + 3);
    }
    context.stroke();
  }

  draw() {
    const [context, colour] = beginDrawing(this.canvas), { x, y } = this.viewport, { chosen, trace } = this;
    const lanes = trace.lanes.slice(Math.floor(y.first), Math.ceil(y.last));
    for (const lane of lanes) {
      context.fillStyle = colour(lane.row % 2 ? "panel" : "page");
      context.fillRect(0, y.pixel(lane.row), x.end, y.scale);
      context.fillStyle = colour("muted");
      context.fillText(lane.name, 8, y.pixel(lane.row + 0.5), x.margin - 12);
    }
    context.clearRect(0, 0, x.end, y.margin);
    for (const time of ticks(x.first, x.last, x.room / 130)) {
      context.fillStyle = colour("rule");
      context.fillRect(x.pixel(time), 4, 1, y.end);
      context.fillStyle = colour("muted");
      context.fillText(this.time(time), x.pixel(time) + 5, 12);
    }
    clipToContent(context, this.viewport);
    for (const lane of lanes) this.drawTasks(context, colour, lane);
    context.strokeStyle = colour("tile-border");
    if (this.allLinks.checked) this.drawLinks(context, trace.links);
    if (!chosen) return;
    context.strokeStyle = colour("text");
    context.lineWidth = 1.5;
    this.drawLinks(context, trace.links.filter((link) => link.includes(chosen)));
    context.strokeRect(x.pixel(chosen.start) - 1, y.pixel(chosen.lane.row) + 1,
      Math.max((chosen.end - chosen.start) * x.scale, 2) + 2, y.scale - 2);
  }
}
