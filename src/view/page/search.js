import { grouped, html } from "./dom.js";

/** A search box. `find(query)` gives and marks the matches; Enter and Shift+Enter `visit` them in turn. */
export class Search {
  constructor(label, find, visit) {
    Object.assign(this, { find, visit, found: [], at: -1 });
    this.input = html("input", {
      type: "search", placeholder: label, "aria-label": label, oninput: () => this.refresh(true),
      onkeydown: (event) => event.key === "Enter" && this.advance(event.shiftKey ? -1 : 1),
    });
    this.status = html("output", { class: "muted" });
    this.element = html("span", { class: "search" }, this.status, this.input);
  }

  refresh(startsOver) {
    this.found = this.find(this.input.value);
    if (startsOver) this.at = -1;
    const count = grouped(this.found.length);
    this.status.textContent = !this.input.value ? "" : this.at < 0 ? `${count} found` : `${this.at + 1} of ${count}`;
  }

  advance(direction) {
    const count = this.found.length;
    if (count === 0) return;
    this.at = (Math.max(this.at + direction, -1) + count) % count;
    this.visit(this.found[this.at]);
    this.refresh(false);
  }
}
