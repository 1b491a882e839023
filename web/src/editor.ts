// The editor: one file at a time, each with its own history, and with diagnostics and a trace's marks.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers, WidgetType } from "@codemirror/view";

import { element, type Highlight, type Note, type Place } from "../../templates/trace.js";
import { languageOf } from "./languages.ts";
import type { SourceFile } from "./project.ts";

class Why extends WidgetType {
  constructor(private readonly message: string) {
    super();
  }

  toDOM() {
    return element("div", { class: "why" }, this.message);
  }
}

const setMarks = StateEffect.define<DecorationSet>();

/** Marks are about the text that was checked, so an edit clears them. */
const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, change) => change.effects.find(effect => effect.is(setMarks))?.value ?? (change.docChanged ? Decoration.none : old),
  provide: field => EditorView.decorations.from(field),
});

export class Editor {
  readonly #view: EditorView;
  readonly #states = new WeakMap<SourceFile, EditorState>();
  file: SourceFile | undefined;

  /** It writes each edit into the file, and then calls `edited`. */
  constructor(parent: HTMLElement, private readonly edited: () => void) {
    this.#view = new EditorView({ parent });
  }

  open(file: SourceFile) {
    if (file === this.file) return;
    this.mark([]);
    if (this.file) this.#states.set(this.file, this.#view.state);
    this.file = file;
    const save = EditorView.updateListener.of(update => {
      if (!update.docChanged) return;
      file.text = update.state.doc.toString();
      this.edited();
    });
    const extensions = [
      lineNumbers(), lintGutter(), history(), bracketMatching(), search(), marks, languageOf(file.name), save,
      EditorView.lineWrapping,
      // Mod-Enter checks, wherever the focus is. A dropped file is opened, and not pasted.
      keymap.of([{ key: "Mod-Enter", run: () => true }, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.domEventHandlers({ drop: event => Boolean(event.dataTransfer?.files.length) }),
      EditorView.contentAttributes.of({ "aria-label": file.name }),
    ];
    this.#view.setState(this.#states.get(file) ?? EditorState.create({ doc: file.text, extensions }));
  }

  /** A place may come from a link. */
  #range({ from, to }: Place) {
    const end = this.#view.state.doc.length;
    return { from: Math.min(from, end), to: Math.min(Math.max(from, to), end) };
  }

  diagnose(notes: Note[]) {
    const diagnostics = notes.flatMap(({ severity, message, help, marks }) =>
      marks.slice(0, 1).filter(({ place }) => place.file === this.file?.name).map(mark => ({
        ...this.#range(mark.place),
        severity: severity === "note" ? ("info" as const) : severity,
        message: [message, mark.message, help && `help: ${help}`].filter(Boolean).join("\n"),
      })));
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  /** Marks these in the open file, and scrolls to the first. */
  mark(highlights: Highlight[]) {
    const { doc } = this.#view.state;
    const decorations = highlights.flatMap(({ place, role, message }) => {
      const { from, to } = this.#range(place);
      return [
        ...(from < to ? [Decoration.mark({ tagName: "mark", class: role }).range(from, to)] : []),
        ...(message ? [Decoration.widget({ widget: new Why(message), block: true, side: 1 + Math.min(from - doc.lineAt(from).from, 9999) }).range(doc.lineAt(from).to)] : []),
      ];
    });
    const start = highlights.slice(0, 1).map(({ place }) => this.#range(place).from);
    const scroll = start.map(from => EditorView.scrollIntoView(doc.lineAt(from).from, { y: "center" }));
    this.#view.dispatch({ effects: [setMarks.of(Decoration.set(decorations, true)), ...scroll], selection: start.map(anchor => ({ anchor })).at(0) });
  }
}
