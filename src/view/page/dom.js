// Elements are only ever built from nodes, so that no text of the user's is read as markup.

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  return fill(node, children);
}

/** Replaces the children. They may be nested in lists, and what is false, null or empty is left out. */
export function fill(node, ...children) {
  node.textContent = "";
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(text, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, text);
}

export function chooser(label, texts, chosen, onChoice) {
  const select = html("select", { "aria-label": label, onchange: () => onChoice(select.selectedIndex) },
    texts.map((text) => html("option", {}, text)));
  select.selectedIndex = chosen;
  return select;
}

export function readData(name) {
  return JSON.parse(document.getElementById(`data-${name}`).textContent);
}

/** A report's sentence, with what stands in backticks as code. */
export function prose(text) {
  return text.split(/`([^`]*)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));
}

/** A list of [name, value]; rows without a value are left out. */
export function factList(rows) {
  const given = rows.filter((row) => row && row[1] && row[1].length !== 0);
  return html("dl", {}, given.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

export function parseFacts(text) {
  return text.split("\n").filter(Boolean).map((line) => line.split("\t"));
}

/** Long tables grow as they are asked to. */
export function table(headings, rows, cellsOf) {
  const body = html("tbody");
  const more = button("Show more rows", () => extend());
  function extend() {
    for (const row of rows.slice(body.rows.length, body.rows.length + 200)) {
      body.append(html("tr", {}, cellsOf(row).map((cell) => html("td", {}, cell))));
    }
    more.hidden = body.rows.length === rows.length;
  }
  extend();
  const head = html("thead", {}, html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text))));
  return html("div", { class: "scroll" }, html("table", {}, head, body), more);
}

export function badge(text, tone) {
  return html("span", { class: `badge ${tone}` }, text);
}

export function legend(entries) {
  return html("ul", { class: "legend" }, entries.filter(Boolean).map(([look, text]) =>
    html("li", {}, html("i", { class: `swatch ${look}` }), text)));
}

export function grouped(number) {
  return number.toLocaleString("en");
}

export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Reports write what is not finite as a string. */
export function rounded(value, digits = 4) {
  if (value === null || value === undefined) return "";
  return Number.isFinite(value) ? String(Number(value.toPrecision(digits))) : String(value);
}

export function clipped(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** Round values from `begin` to `end`, about `count` of them. */
export function ticks(begin, end, count, leastStep = 0) {
  const rough = Math.max((end - begin) / Math.max(count, 1), leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const values = [];
  for (let i = Math.ceil(begin / step); i * step <= end && values.length < 100; i++) values.push(i * step || 0);
  return values;
}
