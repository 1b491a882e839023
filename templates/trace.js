// Draws a scene of `view/src/scene.rs`, for `--html` and for the checker in a browser.
// A spec's text only ever becomes text nodes. This file is not compiled, so that the command builds with Rust alone.

/**
 * @typedef {{file: string, line: number, from: number, to: number}} Place
 * @typedef {{place: Place, message: string}} Mark
 * @typedef {{severity: "error" | "warning" | "note", code: string, message: string, help: string | null, marks: Mark[]}} Note
 * @typedef {{name: string, value: string, isChanged: boolean}} Variable
 * @typedef {{action: string, lane: string | null, place: Place | null, changes: string[], variables: Variable[]}} Step
 * @typedef {{states: Variable[][], initial: number, edges: [number, number, string][], path: (number | null)[]}} Graph
 * @typedef {{files: Record<string, string>, first: number, steps: Step[], loopStart: number | null,
 *     ending: string | null, notes: Note[], graph: Graph | null}} Scene
 * @typedef {Mark & {role: "action" | "fault"}} Highlight
 * @typedef {(highlights: Highlight[]) => void} Reveal Shows the source at the first of these, and marks them all.
 * @typedef {Node | string | false | null | undefined} Child
 */

const MOST_LANES = 8;
/** Laying out a longer text, or more edges, would hold up the page. */
const MOST_CHARACTERS = 50_000;
const MOST_EDGES = 2000;

/**
 * @template {Element} E
 * @param {E} node
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) {
    if (typeof child === "string" && child.length > MOST_CHARACTERS) node.append(`${child.slice(0, MOST_CHARACTERS)}… (cut short)`);
    else if (child) node.append(child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @type {(tag: keyof SVGElementTagNameMap, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(attributes: Record<string, string>, press: () => void, ...children: Child[]) => HTMLButtonElement} */
export function button(attributes, press, ...children) {
  const node = element("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", press);
  return node;
}

/**
 * Where a key leads in a list, if it is one that moves.
 * @type {(event: KeyboardEvent, at: number, length: number) => number | undefined}
 */
function moved(event, at, length) {
  const targets = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: length };
  const target = new Map(Object.entries(targets)).get(event.key);
  if (target === undefined || length === 0 || event.altKey || event.metaKey || event.ctrlKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(target, length - 1));
}

/**
 * Makes one item the current one, which alone is a stop of the tab key.
 * @type {(items: Element[], current: number) => void}
 */
function makeCurrent(items, current) {
  items.forEach((item, at) => {
    item.setAttribute("tabindex", at === current ? "0" : "-1");
    item.setAttribute("aria-current", String(at === current));
  });
}

/**
 * Scrolls the box and nothing around it.
 * @type {(box: HTMLElement, item: Element) => void}
 */
function scrollWithin(box, item) {
  const [outer, inner] = [box.getBoundingClientRect(), item.getBoundingClientRect()];
  if (inner.top < outer.top + 30 || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 3;
}

/** @type {(variables: Variable[]) => HTMLElement} */
function stateTable(variables) {
  const rows = variables.map(({ name, value, isChanged }) =>
    element("tr", { class: isChanged ? "changed" : "" }, element("th", {}, name), element("td", {}, element("pre", {}, value))));
  return element("table", { class: "state" }, ...rows);
}

/** @type {(marks: Mark[]) => Highlight[]} */
export const faults = marks => marks.map(mark => ({ ...mark, role: "fault" }));

/** @type {(notes: Note[], reveal: Reveal) => HTMLElement} */
export function noteList(notes, reveal) {
  /** @type {(mark: Mark, at: number, all: Mark[]) => HTMLElement} */
  const link = (mark, at, all) => {
    const press = () => reveal(faults([mark, ...all.filter((_, other) => other !== at)]));
    return button({ class: "mark" }, press, element("span", { class: "faint" }, `${mark.place.file}:${mark.place.line} `), mark.message);
  };
  const items = notes.map(({ severity, code, message, help, marks }) =>
    element("div", { class: `note ${severity}` },
      element("p", {}, element("strong", {}, message), element("span", { class: "faint" }, ` ${severity}[${code}]`)),
      ...marks.map(link),
      help && element("p", {}, `help: ${help}`)));
  return element("div", { class: "notes" }, ...items);
}

/**
 * Each state is in the row of its distance from the start, under the states that lead to it.
 * @type {(graph: Graph) => {x: number, y: number}[]}
 */
function layOut({ states, initial, edges }) {
  const depths = states.map(() => 0);
  // States are numbered breadth first, so the first edge to one lies on a shortest way.
  for (const [from, to] of edges) if (to >= initial && to > from && depths[to] === 0) depths[to] = depths[from] + 1;
  return depths.map((depth, state) => {
    const row = [...depths.keys()].filter(other => depths[other] === depth);
    return { x: (row.indexOf(state) - (row.length - 1) / 2) * 52, y: depth * 56 };
  });
}

/** @type {(graph: Graph, scene: Scene) => HTMLElement} */
function graphView(graph, { first, loopStart }) {
  const walk = loopStart === null ? graph.path : [...graph.path, graph.path[loopStart]];
  const [points, radius, margin] = [layOut(graph), 12, 40];
  const arrows = graph.edges.map(([from, to, action]) => {
    const [a, b] = [points[from], points[to]];
    // An edge that does not go down one row bends, so as to miss the states between its ends.
    const bend = b.y - a.y === 56 ? 0 : 0.25;
    const via = { x: (a.x + b.x) / 2 + (b.y - a.y) * bend, y: (a.y + b.y) / 2 - (b.x - a.x) * bend / 2 };
    const rim = (/** @type {{x: number, y: number}} */ { x, y }) => {
      const part = radius / Math.hypot(via.x - x, via.y - y);
      return `${x + (via.x - x) * part} ${y + (via.y - y) * part}`;
    };
    const d = from === to ? `M${a.x + 9} ${a.y - 8} c22 -14 22 30 0 16` : `M${rim(a)} Q${via.x} ${via.y} ${rim(b)}`;
    const isTaken = walk.some((state, at) => state === from && walk[at + 1] === to);
    return shape("path", { d, class: isTaken ? "edge taken" : "edge", "marker-end": "url(#arrow)" }, shape("title", {}, action));
  });
  const nodes = points.map(({ x, y }, state) => {
    const step = graph.path.indexOf(state);
    const kind = `node${step >= 0 ? " taken" : ""}${state < graph.initial ? " initial" : ""}`;
    const text = graph.states[state].map(({ name, value }) => `${name} = ${value}`).join("\n");
    const node = shape("g", { class: kind, role: "button", transform: `translate(${x} ${y})` },
      shape("title", {}, text), shape("circle", { r: radius }), step >= 0 && shape("text", {}, String(first + step)));
    node.addEventListener("click", () => select(state));
    node.addEventListener("keydown", event => {
      const target = moved(event, state, points.length);
      if (target !== undefined) select(target).focus();
    });
    return node;
  });
  const detail = element("div");
  const select = (/** @type {number} */ state) => {
    makeCurrent(nodes, state);
    arrows.forEach((arrow, at) => arrow.classList.toggle("out", graph.edges[at][0] === state));
    const steps = graph.edges.filter(([from]) => from === state).map(([, to, action]) =>
      button({ class: "mark" }, () => select(to).focus(), action));
    detail.replaceChildren(stateTable(graph.states[state]), steps.length > 0 ? element("h2", {}, "Steps from here") : "", ...steps);
    return nodes[state];
  };
  select(0);
  const half = Math.max(...points.map(({ x }) => x)) + 2 * margin;
  const [width, height] = [2 * half, Math.max(...points.map(({ y }) => y)) + 2 * margin];
  const head = shape("marker", { id: "arrow", viewBox: "0 -4 8 8", refX: 8, markerWidth: 7, markerHeight: 7, orient: "auto", markerUnits: "userSpaceOnUse" },
    shape("path", { d: "M0 -4 L8 0 L0 4" }));
  const drawing = shape("svg", { width, height, viewBox: `${-half} ${-margin} ${width} ${height}`, role: "group", "aria-label": "State graph" },
    head, ...arrows, ...nodes);
  return element("details", { class: "graph", open: "" },
    element("summary", {}, points.length === 1 ? "The one state that was found" : `The ${points.length} states that were found`),
    element("div", { class: "columns" }, drawing, detail));
}

/** The diagnostics, the steps with the state after one of them, and the graph. */
export class TraceView {
  current = 0;
  #detail = element("div", { class: "detail" });
  #list = element("div", { class: "steps", role: "group", "aria-label": "Steps" });
  #scene;
  #reveal;
  #buttons;

  /**
   * @param {Scene} scene
   * @param {Reveal} reveal
   */
  constructor(scene, reveal) {
    this.#scene = scene;
    this.#reveal = reveal;
    const names = [...new Set(scene.steps.flatMap(step => step.lane ?? []))].sort(new Intl.Collator("en", { numeric: true }).compare);
    const lanes = names.length >= 2 && names.length <= MOST_LANES ? names : [];
    this.#buttons = scene.steps.map((step, at) => {
      const lane = step.lane === null ? -1 : lanes.indexOf(step.lane);
      const node = button({ class: at >= (scene.loopStart ?? Infinity) ? "step loop" : "step" }, () => this.select(at),
        element("span", { class: "faint" }, `${scene.first + at} `), step.action);
      node.style.gridArea = lane < 0 ? `${at + 2} / 1 / auto / -1` : `${at + 2} / ${lane + 1}`;
      return node;
    });
    const columns = lanes.map((name, at) => {
      const column = element("div", { class: "lane" }, element("div", {}, name));
      column.style.gridArea = `1 / ${at + 1} / ${scene.steps.length + 2}`;
      return column;
    });
    this.#list.style.gridTemplate = `${lanes.length > 0 ? "1.7rem" : "0"} / repeat(${lanes.length || 1}, minmax(7rem, 1fr))`;
    this.#list.append(...columns, ...this.#buttons);
    this.#list.addEventListener("keydown", event => this.press(event));
    const steps = element("nav", {}, element("h2", {}, "Steps (arrow keys, Home, End)"), this.#list,
      scene.ending && element("p", { class: "ending" }, scene.ending));
    this.node = element("div", { class: "trace" },
      noteList(scene.notes, reveal),
      scene.steps.length > 0 && element("div", { class: lanes.length > 2 ? "stacked" : "columns" }, steps, this.#detail),
      scene.graph && scene.graph.states.length > 0 && scene.graph.edges.length <= MOST_EDGES && graphView(scene.graph, scene));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const target = moved(event, this.current, this.#buttons.length);
    if (target === undefined) return;
    this.select(target);
    this.focus();
  }

  focus() {
    this.#buttons.at(this.current)?.focus({ preventScroll: true });
  }

  /** Shows a step, by default the last, where an error's marks are true. */
  select(at = this.#buttons.length - 1) {
    const { steps, first, notes } = this.#scene;
    const marks = at === steps.length - 1 ? faults(notes.flatMap(note => note.severity === "error" ? note.marks : [])) : [];
    const step = steps.at(at);
    this.#reveal(step?.place ? [...marks, { place: step.place, message: "", role: "action" }] : marks);
    if (!step) return;
    this.current = at;
    makeCurrent(this.#buttons, at);
    scrollWithin(this.#list, this.#buttons[at]);
    const changes = step.changes.map(change => element("pre", { class: "changed" }, change));
    this.#detail.replaceChildren(element("h2", {}, `State ${first + at}`), stateTable(step.variables),
      changes.length > 0 ? element("h2", {}, "What changed") : "", ...changes);
  }
}

/**
 * A file by lines, with the message of each highlight under the line where it starts.
 * @type {(text: string, highlights: Highlight[]) => HTMLElement[]}
 */
function sourceLines(text, highlights) {
  return [...text.matchAll(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g)].map(({ 0: line, index: start }) => {
    const end = start + line.replace(/[\r\n]+$/, "").length;
    const inner = highlights.flatMap(({ place }) => [place.from, place.to]).filter(cut => cut > start && cut < end);
    const cuts = [...new Set([start, ...inner, end])].sort((a, b) => a - b);
    const pieces = cuts.slice(1).map((to, at) => {
      const role = highlights.find(({ place }) => place.from <= cuts[at] && to <= place.to)?.role;
      return role ? element("mark", { class: role }, text.slice(cuts[at], to)) : text.slice(cuts[at], to);
    });
    const own = highlights.filter(({ place, message }) => message && place.from >= start && place.from < start + line.length);
    own.sort((a, b) => a.place.from - b.place.from);
    return element("div", { class: "line" }, ...pieces, ...own.map(({ message }) => element("div", { class: "why" }, message)));
  });
}

/**
 * The page of `--html`, where a pane of its own stands in for an editor.
 * @type {(root: HTMLElement, scene: Scene) => void}
 */
export function showPage(root, scene) {
  const [heading, source] = [element("h2"), element("pre", { class: "source", tabindex: 0 })];
  const pane = element("aside", { hidden: "" }, heading, source);
  const view = new TraceView(scene, highlights => {
    pane.hidden = highlights.length === 0;
    if (pane.hidden) return;
    const { file, line } = highlights[0].place;
    heading.textContent = `${file}:${line}`;
    source.replaceChildren();
    for (const node of sourceLines(scene.files[file], highlights.filter(({ place }) => place.file === file))) source.append(node);
    scrollWithin(source, source.children[line - 1] ?? source);
  });
  root.append(element("div", { class: "columns page" }, view.node, pane));
  document.addEventListener("keydown", event => event.target === document.body && view.press(event));
  view.select();
}
