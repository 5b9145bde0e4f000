import { button, fill, html, prose } from "./dom.js";

function linesOf(page, file) {
  return Object.prototype.hasOwnProperty.call(page.sources, file) ? page.sources[file] : {};
}

/** "kernel.cpp:14", above that line's code. */
export function quotedLine(page, file, line) {
  if (!file) return null;
  const code = (linesOf(page, file)[line] || "").trim();
  return [`${file}:${line}`, code && html("code", { class: "quote" }, code)];
}

function codeRows(lines, marks, around) {
  const numbers = Object.keys(lines).map(Number).filter((n) => marks.some(({ line }) => Math.abs(line - n) <= around));
  return numbers.map((number, i) => {
    const own = marks.filter((mark) => mark.line === number);
    const tone = own.some((mark) => mark.isPrimary) ? "primary" : own.length ? "related" : "";
    const indent = lines[number].match(/^ */)[0];
    const row = (kind, gutter, ...text) =>
      html("div", { class: `line ${kind}` }, html("span", { class: "gutter" }, gutter), html("span", {}, text));
    return [
      i > 0 && numbers[i - 1] !== number - 1 && row("gap", "⋮"),
      row(tone, String(number), lines[number]),
      own.filter((mark) => mark.text).map((mark) =>
        row(`${tone} remark`, "", indent, html("em", {}, "↑ ", prose(mark.text)))),
    ];
  });
}

function excerptOfFile(page, file, marks) {
  const lines = linesOf(page, file);
  const code = html("div", { class: "code", tabindex: 0 }, codeRows(lines, marks, 3));
  let isWide = false;
  const toggle = button("More lines", () => {
    isWide = !isWide;
    toggle.textContent = isWide ? "Fewer lines" : "More lines";
    fill(code, codeRows(lines, marks, isWide ? Infinity : 3));
  });
  const unread = marks.filter((mark) => !(mark.line in lines));
  return html("figure", { class: "source" },
    html("figcaption", {}, `${file}:${marks[0].line}`, unread.length < marks.length && toggle),
    unread.length < marks.length && code,
    unread.map(({ line, text }) => html("p", { class: "muted" }, `Line ${line} could not be read. `, prose(text))));
}

/** Each mark is {file, line, text, isPrimary}. */
export function excerpt(page, marks) {
  const files = [...new Set(marks.map((mark) => mark.file))];
  return files.map((file) => excerptOfFile(page, file, marks.filter((mark) => mark.file === file)));
}

export function patchView(patch) {
  const toneOf = (line) => (/^(\+\+\+ |--- |@@)/.test(line) ? "gap" : { "+": "added", "-": "removed" }[line[0]] || "");
  const link = URL.createObjectURL(new Blob([patch], { type: "text/x-diff" }));
  return html("figure", { class: "source patch" },
    html("figcaption", {}, "Patch, with which the whole test passed",
      html("a", { href: link, download: "repair.diff" }, "Save")),
    html("div", { class: "code", tabindex: 0 },
      patch.trimEnd().split(/\r?\n/).map((line) => html("div", { class: `line ${toneOf(line)}` }, line || " "))));
}
