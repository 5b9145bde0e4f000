import { button, clamp, html } from "./dom.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Maps one axis of the content to the pixels from `margin` to `end`. */
class Axis {
  constructor(margin) {
    Object.assign(this, { margin, end: margin + 1, extent: 1, scale: 1, offset: margin });
  }

  get room() { return Math.max(this.end - this.margin, 1); }
  get first() { return this.content(this.margin); }
  get last() { return this.content(this.end); }
  pixel(place) { return place * this.scale + this.offset; }
  content(pixel) { return (pixel - this.offset) / this.scale; }
  centre(place) { this.offset = this.margin + this.room / 2 - place * this.scale; }

  rescale(scale, pixel) {
    const place = this.content(pixel);
    this.scale = scale;
    this.offset = pixel - place * scale;
  }

  confine() {
    const slack = this.room - this.extent * this.scale;
    this.offset = slack > 0 ? this.margin : clamp(this.offset, this.margin + slack, this.margin);
  }
}

/**
 * Pans and zooms an element by mouse and keyboard. The options:
 *   scales(x, y)  the least and the greatest scale of each axis: [[x, x], [y, y]]
 *   draw()        called at most once for each frame
 *   pick(x, y, event), key(event)  `key` says whether it took the event
 *   margins, isFree (the content may leave the edges), isInText (the wheel scrolls the page unless it has the focus)
 */
export class Viewport {
  constructor(element, options) {
    this.element = element;
    this.options = options;
    [this.x, this.y] = (options.margins || [0, 0]).map((margin) => new Axis(margin));
    this.axes = [this.x, this.y];
    element.tabIndex = 0;
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.onPress(event));
    element.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.update()).observe(element);
    document.addEventListener("themechange", () => this.update());
  }

  /** `andThen` runs once the element has a size. */
  show(width, height, andThen) {
    [this.x.extent, this.y.extent] = [width, height];
    this.pending = andThen || (() => this.fit());
    this.update();
  }

  /** Keeps within the limits, and says whether there is anything to see. */
  settle() {
    if (!this.element.clientWidth) return false;
    [this.x.end, this.y.end] = [this.element.clientWidth, this.element.clientHeight];
    const pending = this.pending;
    this.pending = null;
    if (pending) pending();
    this.limits().forEach((limit, i) => { this.axes[i].scale = clamp(this.axes[i].scale, ...limit); });
    if (!this.options.isFree) for (const axis of this.axes) axis.confine();
    return true;
  }

  limits() { return this.options.scales(this.x, this.y); }

  update() {
    this.settle();
    this.frame = this.frame || requestAnimationFrame(() => {
      this.frame = 0;
      if (this.settle()) this.options.draw();
    });
  }

  fit() {
    this.limits().forEach(([least], i) => {
      this.axes[i].scale = least;
      this.axes[i].centre(this.axes[i].extent / 2);
    });
    this.update();
  }

  zoom(factor, pixels = this.axes.map((axis) => axis.margin + axis.room / 2)) {
    this.limits().forEach((limit, i) => this.axes[i].rescale(clamp(this.axes[i].scale * factor, ...limit), pixels[i]));
    this.update();
  }

  pan(dx, dy) {
    this.x.offset += dx;
    this.y.offset += dy;
    this.update();
  }

  /** Brings a point into sight, and has the buttons and keys zoom around it. */
  reveal(...places) {
    this.anchor = places;
    this.axes.forEach((axis, i) => {
      const pixel = axis.pixel(places[i]), edge = this.options.isFree ? 60 : 0;
      if (pixel < axis.margin + edge || pixel > axis.end - edge) axis.centre(places[i]);
    });
    this.update();
  }

  step(factor) {
    const pixels = (this.anchor || []).map((place, i) => this.axes[i].pixel(place));
    const isSeen = this.anchor && pixels.every((pixel, i) => pixel >= this.axes[i].margin && pixel <= this.axes[i].end);
    this.zoom(factor, isSeen ? pixels : undefined);
  }

  buttons() {
    return html("span", { class: "joined" },
      button("−", () => this.step(0.5), { "aria-label": "Zoom out" }),
      button("+", () => this.step(2), { "aria-label": "Zoom in" }),
      button("Fit", () => this.fit()));
  }

  pixelsOf(event) {
    const box = this.element.getBoundingClientRect();
    return [event.clientX - box.left - this.element.clientLeft, event.clientY - box.top - this.element.clientTop];
  }

  onWheel(event) {
    if (this.options.isInText && !event.ctrlKey && document.activeElement !== this.element) return;
    event.preventDefault();
    this.zoom(2 ** clamp(-event.deltaY / (event.deltaMode ? 8 : 250), -1, 1), this.pixelsOf(event));
  }

  onPress(press) {
    if (press.button !== 0) return;
    let last = press;
    const move = (event) => {
      if (last === press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < 4) return;
      this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    window.addEventListener("pointermove", move);
    window.addEventListener("pointerup", () => {
      window.removeEventListener("pointermove", move);
      const [x, y] = this.pixelsOf(press);
      if (last !== press || x < this.x.margin || y < this.y.margin) return;
      this.options.pick(this.x.content(x), this.y.content(y), press);
    }, { once: true });
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "+" || event.key === "=") this.step(2);
    else if (event.key === "-") this.step(0.5);
    else if (event.key === "0") this.fit();
    else if (event.shiftKey && ARROWS[event.key]) this.pan(...ARROWS[event.key].map((sign) => -80 * sign));
    else if (!this.options.key(event)) return;
    event.preventDefault();
  }
}

/** A cleared context in CSS pixels, and the theme's colours by name. */
export function beginDrawing(canvas) {
  const ratio = window.devicePixelRatio;
  [canvas.width, canvas.height] = [canvas.clientWidth * ratio, canvas.clientHeight * ratio];
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  const style = getComputedStyle(canvas), colours = new Map();
  const colour = (name) => colours.get(name) || colours.set(name, style.getPropertyValue(`--${name}`)).get(name);
  return [context, colour];
}

export function clipToContent(context, { x, y }) {
  context.beginPath();
  context.rect(x.margin, y.margin, x.room, y.room);
  context.clip();
}
