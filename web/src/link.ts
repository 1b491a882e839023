// A project and a trace in a link's fragment, which a browser sends to no server. Anyone may have written one.

import * as v from "valibot";

import type { Scene } from "../../templates/trace.js";
import { pack, unpack } from "./packing.ts";
import { Project } from "./project.ts";

const PREFIX = "#v1=";
const MOST_BYTES = 16 * 2 ** 20;
/** Chromium opens no address past 2 MiB. */
const MOST_CHARACTERS = 2_000_000;

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const list = <T extends v.GenericSchema>(item: T, most: number) => v.pipe(v.array(item), v.maxLength(most));
const Place = v.object({ file: v.string(), line: count, from: count, to: count });
const Trace = v.object({
  files: v.record(v.string(), v.string()),
  first: count,
  steps: list(v.object({
    action: v.string(),
    lane: v.nullable(v.string()),
    place: v.nullable(Place),
    changes: list(v.string(), 20_000),
    variables: list(v.object({ name: v.string(), value: v.string(), isChanged: v.boolean() }), 5000),
  }), 5000),
  loopStart: v.nullable(count),
  ending: v.nullable(v.string()),
  notes: list(v.object({
    severity: v.picklist(["error", "warning", "note"]),
    code: v.string(),
    message: v.string(),
    help: v.nullable(v.string()),
    marks: list(v.object({ place: Place, message: v.string() }), 200),
  }), 200),
});

/** It has no verdict, since a link could claim any. */
const Shared = v.object({ project: v.pipe(Project, v.check(({ files }) => files.length <= 500)), trace: v.nullable(Trace) });

export const isLink = (fragment: string) => /^#v\d+=/.test(fragment);

export async function fragmentOf(project: Project, scene: Scene | null): Promise<string> {
  const shared = v.safeParse(Shared, { project, trace: scene?.steps.length ? scene : null });
  const json = JSON.stringify(shared.output);
  const fragment = PREFIX + (await pack(json));
  if (!shared.success || new Blob([json]).size > MOST_BYTES || fragment.length > MOST_CHARACTERS) {
    throw new Error("The spec and its trace are too large for a link.");
  }
  return fragment;
}

export async function openLink(fragment: string): Promise<{ project: Project; scene: Scene | null }> {
  if (!fragment.startsWith(PREFIX)) throw new Error("This link needs a newer version of the page.");
  try {
    const { project, trace } = v.parse(Shared, await unpack(fragment.slice(PREFIX.length), MOST_BYTES).json());
    return { project, scene: trace && { ...trace, graph: null } };
  } catch (cause) {
    throw new Error("This link is damaged, cut short or too large.", { cause });
  }
}
