import { button, counted, fill, html, readData } from "./dom.js";
import { GraphView } from "./graph_view.js";
import { reportView } from "./report.js";
import { SwimlaneView } from "./swimlane.js";

/** The theme follows the system's until it is chosen here. */
function themeButton() {
  const system = window.matchMedia("(prefers-color-scheme: dark)"), root = document.documentElement;
  const apply = (isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    document.dispatchEvent(new Event("themechange"));
  };
  apply(system.matches);
  system.addEventListener("change", () => apply(system.matches));
  return button("◐ Theme", () => apply(root.dataset.theme !== "dark"));
}

export function start() {
  const page = readData("page");
  const main = html("main"), nav = html("nav", { "aria-label": "Views" });
  const makers = {
    Report: page.report && (() => ({ element: reportView(page, (node) => show("Graphs").showWrong(node)) })),
    Graphs: page.graphs && (() => new GraphView(page)),
    Swimlane: page.traces.length > 0 && (() => new SwimlaneView(page)),
  };
  const names = Object.keys(makers).filter((name) => makers[name]), views = {};

  function show(name) {
    const isNew = !views[name], view = views[name] = views[name] || makers[name]();
    fill(main, view.element);
    for (const tab of nav.children) tab.setAttribute("aria-pressed", String(tab.textContent === name));
    if (isNew && view.start) view.start();
    return view;
  }

  document.title = ["tileprobe", page.report && page.report.verdict, page.title].filter(Boolean).join(" · ");
  fill(nav, names.map((name) => button(name, () => show(name))));
  document.body.prepend(html("header", {}, html("b", {}, "tileprobe"), nav,
    html("span", { class: "muted title" }, page.title), themeButton()), main);
  if (page.problems.length > 0) {
    main.before(html("details", { class: "problems" },
      html("summary", {}, `${counted(page.problems.length, "file")} could not be read`),
      page.problems.map((problem) => html("p", {}, problem))));
  }
  document.addEventListener("keydown", (event) => {
    const search = main.querySelector("input[type=search]");
    if (event.key !== "/" || !search || event.target === search) return;
    event.preventDefault();
    search.select();
  });
  show(names[0]);
}
