// The built module, run in Node as a worker runs it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

import { serve } from "../src/instance.ts";
import { modelOf, type Project, projectOf } from "../src/project.ts";
import type { Answers, Halted, Model, News, Task } from "../src/protocol.ts";

export const DIST = join(import.meta.dirname, "../dist");
export const packed = Buffer.from(readFileSync(join(DIST, "checker.js"), "utf8").split('"')[1], "base64");
export const module = new WebAssembly.Module(gunzipSync(packed));

export function ask<T extends Task>(model: Model, task: T, tell: (news: News) => void = () => {}) {
  return serve(module, { ...model, task }, tell) as Answers[T["kind"]] | Halted;
}

export function modelFrom(files: Record<string, string>, options: Partial<Project["options"]> = {}): Model {
  const project = projectOf(Object.entries(files).map(([name, text]) => ({ name, text })));
  return modelOf({ ...project, options: { ...project.options, ...options } });
}

/** The result of a check, under the names that suites use. */
export function resultOf(model: Model): Record<string, unknown> {
  const answer = ask(model, { kind: "check" });
  if (answer.kind === "halted") return { verdict: "incomplete", why: answer.why };
  const { verdict, name, counts, scene } = answer;
  return { verdict, name, ...counts, trace_states: scene.steps.length, why: scene.notes.at(0)?.message };
}
