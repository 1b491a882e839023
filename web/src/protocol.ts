// What the module is asked and what it tells. `checker/src/protocol.rs` has the same types.

import type { Note, Place, Scene, Step } from "../../templates/trace.js";

/** The values of a state, as text that only the module reads. */
export type State = string;

export type Task = { kind: "lint"; file: string } | { kind: "check" } | { kind: "explore"; from: State | null };

export interface Model {
  files: Record<string, string>;
  spec: string;
  config: string | null;
  main: string | null;
  init: string | null;
  step: string | null;
  invariants: string[];
  properties: string[];
  constants: [string, string][];
  deadlock: boolean | null;
  /** In bytes. */
  memory: number;
}

export type Request = Model & { task: Task };

export interface Counts {
  distinct: number;
  generated: number;
  depth: number;
  queue: number;
}

export interface Choice {
  step: Step;
  state: State;
}

export interface Checked {
  kind: "checked";
  verdict: string;
  headline: string;
  name: string | null;
  summary: string;
  counts: Counts | null;
  scene: Scene;
  states: State[];
}

export interface Explored {
  kind: "explored";
  choices: Choice[];
  unlisted: number;
  disabled: { action: string; guard: Place | null; why: string }[];
  broken: string[];
  notes: Note[];
}

/** A run that ended without an answer. */
export interface Halted {
  kind: "halted";
  why: string;
}

export interface Answers {
  lint: { kind: "linted"; notes: Note[] };
  check: Checked;
  explore: Explored;
}

export type Answer = Answers[keyof Answers] | Halted;

export type News = { kind: "progress"; counts: Counts } | { kind: "print"; line: string };
