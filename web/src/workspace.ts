// The open project: its files in the editor, its options in the form, and its diagnostics.

import * as v from "valibot";

import { button, type Highlight, noteList, type Reveal } from "../../templates/trace.js";
import { Editor } from "./editor.ts";
import { isConfig, isSpec, modelOf, Options, type Project, type SourceFile } from "./project.ts";
import type { Runner } from "./runner.ts";

/** The static checks wait for a pause in the typing. */
const PAUSE_MS = 250;

export const byId = <E extends HTMLElement>(id: string) => document.getElementById(id) as E;

export class Workspace {
  readonly #editor = new Editor(byId("editor"), () => this.#edited());
  readonly #form = byId<HTMLFormElement>("options");
  #timer: number | undefined;
  /** The spec of a link is not even parsed until the user asks for something. */
  #isWanted = false;

  constructor(public project: Project, private readonly linter: Runner, private readonly edited: () => void) {
    this.#form.addEventListener("submit", event => event.preventDefault());
    this.#form.addEventListener("input", () => {
      const options = v.parse(Options, Object.fromEntries(new FormData(this.#form)));
      const isOtherSpec = options.spec !== this.project.options.spec;
      this.project.options = isOtherSpec ? { ...options, config: "" } : options;
      if (isOtherSpec) this.#fill();
      this.#edited();
    });
  }

  get file(): SourceFile {
    return this.#editor.file ?? this.project.files[0];
  }

  open(project: Project, lints: boolean) {
    [this.project, this.#isWanted] = [project, lints];
    this.#fill();
    byId("problems").replaceChildren();
    this.#show(this.#named(project.options.spec) ?? project.files[0]);
  }

  /** Each takes the place of any file of its name. */
  add(files: SourceFile[]) {
    const isKept = (own: SourceFile) => files.every(({ name }) => name !== own.name);
    this.#setFiles([...this.project.files.filter(isKept), ...files], files[0]);
  }

  remove(file: SourceFile) {
    const files = this.project.files.filter(own => own !== file);
    this.#setFiles(files, files[0]);
  }

  /** Marks places in the editor, if its text is still the text that they are about. */
  revealer(texts: Record<string, string>): Reveal {
    return (highlights: Highlight[]) => {
      const valid = highlights.filter(({ place }) => this.#named(place.file)?.text === (texts[place.file] ?? null));
      const file = this.#named(valid.at(0)?.place.file) ?? this.file;
      if (file !== this.file) this.#show(file);
      this.#editor.mark(valid.filter(({ place }) => place.file === file.name));
    };
  }

  #named(name: string | undefined) {
    return this.project.files.find(file => file.name === name);
  }

  #setFiles(files: SourceFile[], shown: SourceFile) {
    const { options } = Object.assign(this.project, { files });
    if (!this.#named(options.spec)) options.spec = files.find(({ name }) => isSpec(name))?.name ?? "";
    if (!this.#named(options.config)) options.config = "";
    this.#fill();
    this.#show(shown);
    this.#edited();
  }

  #fill() {
    const field = (name: string) => this.#form.elements.namedItem(name) as HTMLSelectElement | HTMLInputElement;
    const choices = (is: (name: string) => boolean) => this.project.files.filter(({ name }) => is(name)).map(({ name }) => new Option(name, name));
    field("spec").replaceChildren(...choices(isSpec));
    field("config").replaceChildren(new Option("the spec's own, if any", ""), ...choices(isConfig));
    for (const [name, value] of Object.entries(this.project.options)) field(name).value = value;
    // Nothing that decides a verdict stays out of sight.
    const { spec, invariants, temporal, constants, main, init, step, deadlock } = this.project.options;
    byId<HTMLDetailsElement>("more").open = /\.qnt$/i.test(spec) || [invariants, temporal, constants, main, init, step, deadlock].some(Boolean);
  }

  #show(file: SourceFile) {
    this.#editor.open(file);
    const tabs = byId("tabs");
    const hadFocus = tabs.contains(document.activeElement);
    tabs.replaceChildren(...this.project.files.map(own => button({ "aria-current": String(own === file) }, () => this.#show(own), own.name)));
    if (hadFocus) tabs.querySelector<HTMLElement>("[aria-current=true]")?.focus();
    this.#lintSoon();
  }

  #edited() {
    this.#isWanted = true;
    this.#lintSoon();
    this.edited();
  }

  #lintSoon() {
    this.linter.cancel();
    clearTimeout(this.#timer);
    if (this.#isWanted) this.#timer = window.setTimeout(() => void this.#lint(), PAUSE_MS);
  }

  async #lint() {
    const model = modelOf(this.project);
    const answer = await this.linter.run(model, { kind: "lint", file: this.file.name });
    if (!answer) return;
    const notes = answer.kind === "linted" ? answer.notes : [{ severity: "note" as const, code: "incomplete", message: answer.why, help: null, marks: [] }];
    this.#editor.diagnose(notes);
    byId("problems").replaceChildren(noteList(notes, this.revealer(model.files)));
  }
}
