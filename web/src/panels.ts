// What stands beside the editor: a check, an exploration by hand, or the trace of a link.

import { button, element, faults, noteList, type Reveal, type Scene, TraceView } from "../../templates/trace.js";
import type { Choice, Counts, Explored, Halted, Model, News } from "./protocol.ts";
import type { Runner } from "./runner.ts";

export interface Panel {
  readonly node: HTMLElement;
  /** The trace that a link would hold. */
  scene: Scene | null;
}

/** One state of the project, and the means to run it. */
export interface Session {
  model: Model;
  reveal: Reveal;
  run: Runner["run"];
  show(panel: Panel): void;
}

const MOST_CHANGES_SHOWN = 4;

function figures(counts: Counts | null, since: number, isCut = true): string {
  const time = `${((performance.now() - since) / 1000).toFixed(2)} s`;
  if (!counts) return time;
  const number = (count: number) => count.toLocaleString("en");
  const queue = isCut && counts.queue > 0 ? `, ${number(counts.queue)} not expanded` : "";
  return `${number(counts.distinct)} distinct state${counts.distinct === 1 ? "" : "s"}, ${number(counts.generated)} generated${queue}, depth ${counts.depth}, ${time}`;
}

const NO_PROOF = "no violation in what was searched, which is not a proof";

/** Then an answer must not take the focus. */
const isTyping = () => document.activeElement?.matches("input, select, [contenteditable]");

function badge(verdict: string, headline: string): HTMLElement {
  return element("strong", { class: `verdict ${verdict === "ok" ? "exit0" : verdict === "incomplete" ? "exit3" : ""}` }, headline);
}

export async function check(session: Session) {
  const status = element("p", { role: "status", class: "status" }, "Checking…");
  const [counted, printed] = [element("p", { class: "figures faint" }), element("pre", { class: "printed" })];
  const panel: Panel = { node: element("div", {}, status, counted, printed), scene: null };
  session.show(panel);
  const start = performance.now();
  let counts: Counts | null = null;
  const clock = setInterval(() => (counted.textContent = figures(counts, start)), 200);
  const answer = await session.run(session.model, { kind: "check" }, (news: News) => {
    if (news.kind === "progress") counts = news.counts;
    else printed.append(element("div", {}, news.line));
  });
  clearInterval(clock);
  if (!answer) return;
  counted.textContent = answer.kind === "checked" ? figures(answer.counts, start, answer.verdict === "incomplete") : figures(counts, start);
  if (answer.kind === "halted") {
    status.replaceChildren(badge("incomplete", "incomplete"), ` ${NO_PROOF}`);
    counted.after(element("p", {}, answer.why));
    return;
  }
  status.replaceChildren(badge(answer.verdict, answer.headline), ` ${answer.verdict === "incomplete" ? NO_PROOF : answer.summary}`);
  const { scene, states } = answer;
  const view = new TraceView(scene, session.reveal);
  const goOn = () => explore(session, scene.steps.slice(0, view.current + 1).map((step, at) => ({ step, state: states[at] })), scene.first);
  counted.after(view.node);
  if (states.length > 0) view.node.querySelector("nav")?.append(button({}, goOn, "Explore from this state"));
  panel.scene = scene;
  view.select();
  if (!isTyping()) view.focus();
}

function choiceList(answer: Explored, reveal: Reveal, take: (choice: Choice) => void, isStart: boolean): HTMLElement {
  const enabled = answer.choices.map(choice => {
    const { action, changes, variables, place } = choice.step;
    const effect = isStart ? variables.map(({ name, value }) => `${name} = ${value}`) : changes;
    const shown = effect.slice(0, isStart ? undefined : MOST_CHANGES_SHOWN);
    const text = shown.join("; ") + (shown.length < effect.length ? "; …" : "");
    const node = button({ class: "choice" }, () => take(choice), element("strong", {}, action), element("span", { class: "faint" }, ` ${text || "changes nothing"}`));
    node.addEventListener("focus", () => reveal(place ? [{ place, message: "", role: "action" }] : []));
    return node;
  });
  const disabled = answer.disabled.map(({ action, guard, why }) =>
    button({ class: "mark disabled" }, () => reveal(faults(guard ? [{ place: guard, message: `blocks ${action}, ${why}` }] : [])),
      element("strong", {}, action), element("span", { class: "faint" }, guard ? ` is blocked at line ${guard.line}, ${why}` : " is blocked by the translation's test of pc")));
  return element("div", {},
    ...answer.broken.map(name => element("p", {}, badge("invariant", "invariant violated"), ` ${name}`)),
    noteList(answer.notes, reveal),
    element("h2", {}, isStart ? "Choose an initial state" : "Enabled"),
    ...enabled,
    enabled.length === 0 && answer.notes.length === 0 && element("p", {}, "There is none."),
    answer.unlisted > 0 && element("p", {}, `${answer.unlisted.toLocaleString("en")} more are not listed.`),
    disabled.length > 0 && element("h2", {}, "Disabled"),
    ...disabled);
}

/** Shows the path so far, and the steps that can follow it. `first` is the number of its first state. */
export function explore(session: Session, path: Choice[], first: number) {
  const { model, reveal } = session;
  const scene: Scene = { files: model.files, first, steps: path.map(({ step }) => step), loopStart: null, ending: null, notes: [], graph: null };
  const view = new TraceView(scene, reveal);
  const back = button(path.length > 0 ? {} : { disabled: "" }, () => explore(session, path.slice(0, -1), first), "Step back");
  const next = element("div", { class: "next" }, element("p", { class: "faint" }, "Listing the steps…"));
  session.show({ node: element("div", {}, element("p", { class: "status" }, back, " Exploring by hand"), view.node, next), scene });
  view.select();
  const list = (answer: Explored | Halted | null) => {
    if (!answer) return;
    const take = (choice: Choice) => explore(session, [...path, choice], first);
    next.replaceChildren(answer.kind === "halted" ? answer.why : choiceList(answer, reveal, take, path.length === 0));
    if (!isTyping()) (next.querySelector<HTMLElement>(".choice") ?? back).focus({ preventScroll: true });
  };
  void session.run(model, { kind: "explore", from: path.at(-1)?.state ?? null }).then(list);
}

export function showLink(session: Session, scene: Scene | null) {
  const what = scene ? "This spec and its trace came in a link, which anyone may have written." : "This spec came in a link.";
  const view = scene && new TraceView(scene, session.reveal);
  session.show({ node: element("div", {}, element("p", { class: "status" }, `${what} Nothing has been run: press Check for a verdict.`), view?.node), scene });
  view?.select();
}
