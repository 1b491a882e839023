// The page: which project is open, and what its buttons do.

import { element } from "../../templates/trace.js";
import { fragmentOf, isLink, openLink } from "./link.ts";
import { check, explore, type Panel, type Session, showLink } from "./panels.ts";
import { isSpec, modelOf, type Project, projectOf, readFile, type SourceFile, stem } from "./project.ts";
import { Program, Runner } from "./runner.ts";
import * as shelf from "./shelf.ts";
import { byId, Workspace } from "./workspace.ts";

/** The build takes them from the corpus. */
declare const EXAMPLES: { name: string; project: Project }[];

const FIRST_EXAMPLE = "peterson: swapped writes";

function blank(name: string): SourceFile {
  const tla = `---- MODULE ${stem(name)} ----\nEXTENDS Integers\n\nVARIABLE x\n\nInit == x = 0\nNext == x' = (x + 1) % 3\n====\n`;
  const quint = `module ${stem(name)} {\n  var x: int\n\n  action init = x' = 0\n  action step = x' = (x + 1) % 3\n}\n`;
  return { name, text: /\.tla$/i.test(name) ? tla : isSpec(name) ? quint : "" };
}

class Page {
  readonly #program = new Program();
  readonly #runner = new Runner(this.#program);
  readonly #workspace = new Workspace(EXAMPLES[0].project, new Runner(this.#program), () => this.#edited());
  readonly #menu = byId<HTMLSelectElement>("projects");
  /** A key of the shelf, the name of an example, or nothing for a link. */
  #key = "";
  #isSaved = true;
  /** Another tab has changed this project, so the next edit here starts a copy. */
  #isOvertaken = false;
  #shown: { panel: Panel; model: string } | undefined;

  constructor() {
    const workspace = this.#workspace;
    const actions: Record<string, () => unknown> = {
      check: () => check(this.#session()),
      stop: () => this.#runner.stop(),
      explore: () => explore(this.#session(), [], /\.qnt$/i.test(workspace.project.options.spec) ? 0 : 1),
      share: () => this.#share(),
      open: () => byId("opened").click(),
      add: () => byId("added").click(),
      new: () => this.#newFile(),
      download: () => this.#download(),
      remove: () => this.#remove(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = () => void this.#attempt(action);
    for (const id of ["opened", "added"]) {
      const input = byId<HTMLInputElement>(id);
      input.onchange = () => void this.#attempt(() => this.#take([...(input.files ?? [])], id === "opened")).then(() => (input.value = ""));
    }
    this.#menu.onchange = () => this.#choose(this.#menu.value);
    addEventListener("keydown", event => event.key === "Enter" && (event.ctrlKey || event.metaKey) && byId("check").click());
    addEventListener("dragover", event => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    addEventListener("drop", event => {
      const files = [...(event.dataTransfer?.files ?? [])];
      if (files.length > 0) event.preventDefault();
      void this.#attempt(() => this.#take(files, true));
    });
    addEventListener("hashchange", () => void this.#attempt(() => this.#follow(location.hash)));
    addEventListener("beforeunload", event => this.#isSaved || event.preventDefault());
    addEventListener("storage", ({ key }) => (this.#isOvertaken ||= key === this.#key));
    const fragment = location.hash;
    if (!isLink(fragment)) this.#choose(shelf.current());
    void this.#attempt(() => this.#follow(fragment));
  }

  async #attempt(action: () => unknown) {
    this.#say();
    try {
      await action();
    } catch (error) {
      this.#say(error instanceof Error ? error.message : String(error));
    }
  }

  #say(...message: (string | Node)[]) {
    const warning = "The browser would not store this text, so a reload will lose it. Download it, or delete other specs. ";
    byId("message").replaceChildren(...(this.#isSaved ? [] : [warning]), ...message);
  }

  #choose(key: string) {
    const example = EXAMPLES.find(({ name }) => name === key) ?? EXAMPLES.find(({ name }) => name === FIRST_EXAMPLE) ?? EXAMPLES[0];
    const saved = shelf.isKey(key) ? shelf.load(key) : undefined;
    this.#open(saved ?? structuredClone(example.project), saved ? key : example.name);
  }

  /** Says whether the user let it. */
  #open(project: Project, key: string): boolean {
    if (!this.#isSaved && !confirm("The open spec could not be stored. Leave it, and lose its text?")) {
      this.#setKey(this.#key);
      return false;
    }
    this.#runner.cancel();
    [this.#shown, this.#isSaved, this.#isOvertaken] = [undefined, true, false];
    this.#workspace.open(project, key !== "");
    byId("result").replaceChildren(element("p", { class: "faint" }, "Press Check to search every state, or Explore to take steps by hand. You can drop your own files on this page."));
    byId("stale").hidden = true;
    this.#say();
    this.#setKey(key);
    return true;
  }

  #setKey(key: string) {
    this.#key = key;
    if (key !== "") {
      shelf.makeCurrent(key);
      // A reload must bring this project back, and not the link.
      if (location.hash) history.replaceState(null, "", location.pathname + location.search);
    }
    const when = (key: string) => shelf.dateOf(key).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const own = shelf.keys().map(key => new Option(`${shelf.load(key)?.options.spec ?? "unreadable"} (${when(key)})`, key));
    this.#menu.replaceChildren(
      element("option", { value: "", hidden: "" }, "From a link"),
      own.length > 0 ? element("optgroup", { label: "Your specs" }, ...own) : "",
      element("optgroup", { label: "Examples" }, ...EXAMPLES.map(({ name }) => new Option(name, name))));
    this.#menu.value = key;
  }

  #save(key: string) {
    const wasSaved = this.#isSaved;
    this.#isSaved = shelf.save(key, this.#workspace.project);
    if (key !== this.#key) this.#setKey(key);
    if (wasSaved !== this.#isSaved) this.#say();
  }

  #isStale() {
    return this.#shown !== undefined && this.#shown.model !== JSON.stringify(modelOf(this.#workspace.project));
  }

  #edited() {
    this.#save(shelf.isKey(this.#key) && !this.#isOvertaken ? this.#key : shelf.newKey());
    this.#isOvertaken = false;
    byId("stale").hidden = !this.#isStale();
  }

  async #follow(fragment: string) {
    if (!isLink(fragment)) return;
    const { project, scene } = await openLink(fragment).catch((error: unknown) => {
      this.#choose(this.#key || shelf.current());
      throw error;
    });
    if (this.#open(project, "")) showLink(this.#session(), scene);
  }

  #session(): Session {
    const model = modelOf(this.#workspace.project);
    const stop = byId<HTMLButtonElement>("stop");
    return {
      model,
      reveal: this.#workspace.revealer(model.files),
      run: async (...request) => {
        stop.disabled = false;
        const answer = await this.#runner.run(...request);
        stop.disabled = !this.#runner.isBusy;
        return answer;
      },
      show: panel => {
        this.#shown = { panel, model: JSON.stringify(model) };
        byId("result").replaceChildren(panel.node);
        byId("stale").hidden = !this.#isStale();
        byId("result").scrollIntoView({ block: "nearest" });
      },
    };
  }

  /** A spec among the files starts a project of its own, if it `mayOpen` one. */
  async #take(chosen: File[], mayOpen: boolean) {
    const files = await Promise.all(chosen.map(readFile));
    if (mayOpen && files.some(({ name }) => isSpec(name))) this.#start(files);
    else if (files.length > 0) this.#add(files);
  }

  #start(files: SourceFile[]) {
    if (this.#open(projectOf(files), shelf.newKey())) {
      this.#edited();
      this.#setKey(this.#key);
    }
  }

  #add(files: SourceFile[]) {
    const taken = files.filter(file => this.#workspace.project.files.some(({ name, text }) => name === file.name && text !== file.text));
    if (taken.length === 0 || confirm(`Replace ${taken.map(({ name }) => name).join(", ")}?`)) this.#workspace.add(files);
  }

  #newFile() {
    const name = prompt("The name of the new file, which ends in .tla, .qnt or .cfg")?.trim();
    if (name) this.#add([blank(name)]);
  }

  #download() {
    const { name, text } = this.#workspace.file;
    const href = URL.createObjectURL(new Blob([text]));
    element("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  }

  /** The project goes with its last spec. */
  #remove() {
    const { file, project } = this.#workspace;
    if (project.files.some(other => other !== file && isSpec(other.name))) {
      if (confirm(`Delete ${file.name}?`)) this.#workspace.remove(file);
    } else if (confirm(`Delete ${project.files.map(({ name }) => name).join(", ")}?`)) {
      if (shelf.isKey(this.#key)) shelf.remove(this.#key);
      this.#isSaved = true;
      this.#choose("");
    }
  }

  async #share() {
    const scene = this.#isStale() ? null : (this.#shown?.panel.scene ?? null);
    const link = location.href.split("#")[0] + (await fragmentOf(this.#workspace.project, scene));
    const field = element("input", { id: "link", readonly: "", value: link });
    this.#say(element("label", {}, scene?.steps.length ? "Copy this link to the spec and its trace" : "Copy this link to the spec", field));
    field.focus();
    field.select();
  }
}

new Page();
