import { badge, button, clamp, counted, factList, fill, grouped, html, legend, rounded, ticks } from "./dom.js";
import { Picture } from "./picture.js";
import { quotedLine } from "./source.js";
import { ARROWS, Viewport, beginDrawing, clipToContent } from "./viewport.js";

const LEAST_MARK = 3; // Pixels, so that one wrong element among millions is still seen.
const SHADES = 4;

export class ErrorMap {
  constructor(page, comparison, kept) {
    this.page = page;
    this.comparison = comparison;
    const picture = this.picture = new Picture(comparison, kept);
    this.largest = picture.wrongCells.reduce((most, cell) =>
      (Number.isFinite(this.sizeOf(cell)) ? Math.max(most, this.sizeOf(cell)) : most), Number.MIN_VALUE);
    this.canvas = html("canvas", { class: "map", role: "application", "aria-label": "Map of the error" });
    this.canvas.style.height = `${clamp(picture.rows * 24, 48, 300) + 20}px`;
    this.details = html("aside", { class: "element", "aria-live": "polite" });
    this.viewport = new Viewport(this.canvas, {
      margins: [52, 20], isInText: true, draw: () => this.draw(), key: (event) => this.onKey(event),
      scales: (...axes) => axes.map((axis) => [axis.room / axis.extent, Math.max(axis.room / axis.extent, 48)]),
      pick: (x, y) => this.pick(x, y),
    });
    this.viewport.show(picture.columns, picture.rows);
    this.select(...picture.placeOf(comparison.first_mismatch ? comparison.first_mismatch.flat : 0));
  }

  render() {
    const { picture } = this;
    const cores = picture.writers && picture.writers.tiles.some(([core]) => core >= 0);
    const layout = `${grouped(picture.rows)} × ${grouped(picture.columns)}`
      + (picture.isBinned ? `, in cells of ${picture.cellHeight} × ${picture.cellWidth}` : "");
    return html("figure", {},
      html("div", { class: "toolbar" }, html("h4", {}, "Where it is wrong ", html("span", { class: "muted" }, layout)),
        button("Next wrong", () => this.next(1)), this.viewport.buttons()),
      html("div", { class: "split" }, this.canvas, this.details),
      legend([["sound", "matches"], ["shades", picture.hasValues ? "wrong, by size of error" : "wrong, by count"],
        picture.hasValues && ["nonfinite", "NaN or infinite"], picture.writers && ["tile-border", "tile"],
        cores && ["core-border", "core"]]),
      !picture.hasValues && html("p", { class: "muted" },
        "Only counts were kept of this comparison. With --html, debug and compare keep values and writers too."));
  }

  sizeOf(cell) { return this.picture.hasValues ? Math.abs(cell.actual - cell.golden) : cell.wrong; }

  shadeOf(cell) {
    if (!Number.isFinite(this.sizeOf(cell))) return "nonfinite";
    return `error-${clamp(SHADES + Math.ceil(Math.log2(this.sizeOf(cell) / this.largest) / 2), 1, SHADES)}`;
  }

  /** Where elements are smaller than the pointer, a click means the wrong one nearby. */
  pick(column, row) {
    const { picture, viewport: { x, y } } = this;
    let best = [Math.floor(column), Math.floor(row)], nearest = 5;
    for (const cell of picture.hasValues && Math.min(x.scale, y.scale) < LEAST_MARK ? picture.wrongCells : []) {
      for (const element of picture.wrongIn(cell) || [cell]) {
        const place = picture.placeOf(element.flat);
        const distance = Math.hypot(Math.max(0, Math.abs(place[0] + 0.5 - column) - 0.5) * x.scale,
          Math.max(0, Math.abs(place[1] + 0.5 - row) - 0.5) * y.scale);
        if (distance < nearest) [best, nearest] = [place, distance];
      }
    }
    this.select(...best);
  }

  next(direction) {
    const { picture } = this, cells = picture.wrongCells, here = picture.cellAt(...this.chosen);
    const order = (cell) => direction * (cell.row - here.row || cell.column - here.column);
    const inOrder = direction > 0 ? cells : [...cells].reverse();
    const cell = inOrder.find((each) => order(each) > 0) || inOrder[0];
    if (cell) this.select(...(picture.hasValues ? picture.placeOf(cell.flat) : [cell.column, cell.row]));
  }

  onKey({ key }) {
    if (ARROWS[key]) this.select(this.chosen[0] + ARROWS[key][0], this.chosen[1] + ARROWS[key][1]);
    else if (key === "n" || key === "p") this.next(key === "n" ? 1 : -1);
    else return false;
    return true;
  }

  valuesOf({ actual, golden }) {
    const text = (value, dtype) => (/^fp64|int/.test(dtype) ? String(value) : rounded(value, 9));
    return [["actual", text(actual, this.comparison.actual_dtype)],
      ["golden", text(golden, this.comparison.golden_dtype)], ["error", rounded(actual - golden)]];
  }

  writerFacts(flat) {
    if (!this.picture.writers) return [];
    const writer = this.picture.writerOf(flat);
    if (!writer) return [["written by", "no recorded write"]];
    return [["core", writer.core >= 0 && String(writer.core)], ["written by", writer.caption],
      ["line", quotedLine(this.page, writer.file, writer.line)]];
  }

  select(column, row) {
    const { picture } = this;
    const flat = Math.min(clamp(row, 0, picture.rows - 1) * picture.columns + clamp(column, 0, picture.columns - 1),
      picture.count - 1);
    this.chosen = picture.placeOf(flat);
    const cell = picture.cellAt(...this.chosen) || { wrong: 0 };
    const listed = (cell.listed || []).find((element) => element.flat === flat);
    const known = listed || (cell.flat === flat && cell);
    const isWrong = listed || (cell.wrong > 0 && (known || !picture.isBinned));
    const state = isWrong ? badge("wrong", "bad") : picture.wrongIn(cell) && badge("matches", "good");
    const toWorst = () => this.select(...picture.placeOf(cell.flat));
    fill(this.details, html("h4", {}, `${this.comparison.name}${picture.indexOf(flat)} `, state), factList([
      ...(known ? this.valuesOf(known) : []),
      picture.isBinned && ["its cell", counted(cell.wrong, "wrong element")],
      !known && cell.flat >= 0 && ["worst there", button(picture.indexOf(cell.flat), toWorst)],
      ...(!known && cell.flat >= 0 ? this.valuesOf(cell).map(([name, value]) => [`its ${name}`, value]) : []),
      ...this.writerFacts(flat),
    ]));
    this.viewport.reveal(this.chosen[0] + 0.5, this.chosen[1] + 0.5);
  }

  rectangle(column, row, width, height, least = LEAST_MARK) {
    const span = (axis, place, length) => {
      const begin = Math.round(axis.pixel(place)), end = Math.round(axis.pixel(Math.min(place + length, axis.extent)));
      const size = Math.max(end - begin, least);
      return [Math.min(begin, Math.round(axis.pixel(axis.extent)) - size), size];
    };
    const [left, wide] = span(this.viewport.x, column, width), [top, tall] = span(this.viewport.y, row, height);
    return [left, top, wide, tall];
  }

  drawErrors(context, colour) {
    const { picture, viewport: { x, y } } = this;
    context.fillStyle = colour("sound");
    const [rest, whole] = picture.placeOf(picture.count);
    context.fillRect(...this.rectangle(0, 0, picture.columns, whole, 0));
    context.fillRect(...this.rectangle(0, whole, rest, 1, 0));
    for (const cell of picture.wrongCells) {
      if (cell.row > y.last || cell.row + picture.cellHeight < y.first) continue;
      if (cell.column > x.last || cell.column + picture.cellWidth < x.first) continue;
      const elements = picture.wrongIn(cell);
      for (const each of elements || [cell]) {
        context.fillStyle = colour(this.shadeOf(each));
        context.fillRect(...(elements ? this.rectangle(...picture.placeOf(each.flat), 1, 1)
          : this.rectangle(cell.column, cell.row, picture.cellWidth, picture.cellHeight)));
      }
    }
  }

  /** Borders that would cover the map are left out, until it is zoomed. */
  drawBorders(context, colour) {
    const { x, y } = this.viewport, { tiles } = this.picture.writers;
    const { raster, width, height } = this.picture.tilesUnder(x, y);
    const coreOf = (tile) => (tile < 0 ? -1 : tiles[tile][0]);
    const borders = { "tile-border": [], "core-border": [] };
    for (let at = 1; at < width * height; at++) {
      const left = at % width ? raster[at - 1] : raster[at], above = at >= width ? raster[at - width] : raster[at];
      if (left === raster[at] && above === raster[at]) continue;
      borders["tile-border"].push(at);
      const core = coreOf(raster[at]);
      if (coreOf(left) !== core || coreOf(above) !== core) borders["core-border"].push(at);
    }
    for (const [kind, pixels] of Object.entries(borders)) {
      const thickness = kind === "core-border" ? 2 : 1;
      if (pixels.length * thickness > width * height / 3) continue;
      context.fillStyle = colour(kind);
      for (const at of pixels) {
        context.fillRect(x.margin + (at % width), y.margin + Math.floor(at / width) - thickness + 1, thickness,
          thickness);
      }
    }
  }

  draw() {
    const [context, colour] = beginDrawing(this.canvas), { x, y } = this.viewport;
    context.fillStyle = colour("muted");
    for (const column of ticks(x.first, x.last - 0.5, x.room / 80, 1)) {
      context.fillText(column, x.pixel(column), 10);
    }
    context.textAlign = "right";
    for (const row of ticks(y.first, y.last - 0.5, y.room / 40, 1)) {
      context.fillText(row, x.margin - 6, y.pixel(row + 0.5));
    }
    clipToContent(context, this.viewport);
    this.drawErrors(context, colour);
    if (this.picture.writers) this.drawBorders(context, colour);
    const [left, top, width, height] = this.rectangle(...this.chosen, 1, 1);
    context.strokeStyle = colour("accent");
    context.lineWidth = 2;
    context.strokeRect(left - 2, top - 2, width + 4, height + 4);
  }
}
