// The files of a spec, with what is to be checked. Storage and links hold it in this shape.

import * as v from "valibot";

import type { Model } from "./protocol.ts";

export const MOST_FILE_BYTES = 2 * 2 ** 20;

const field = v.optional(v.string(), "");

/** The editor counts a line's end as one character, so the checker must see it as one too. */
const withLineFeeds = (text: string) => text.replace(/\r\n?/g, "\n");

export const Options = v.object({
  spec: field,
  config: field,
  invariants: field,
  temporal: field,
  constants: field,
  main: field,
  init: field,
  step: field,
  deadlock: v.optional(v.picklist(["", "yes", "no"]), ""),
  /** In MiB. */
  memory: v.optional(v.picklist(["64", "256", "1024", "2048"]), "1024"),
});

export const Project = v.object({
  files: v.pipe(v.array(v.object({ name: v.string(), text: v.pipe(v.string(), v.transform(withLineFeeds)) })), v.minLength(1)),
  options: Options,
});

export type Project = v.InferOutput<typeof Project>;
export type SourceFile = Project["files"][number];

export const isSpec = (name: string) => /\.(tla|qnt)$/i.test(name);
export const isConfig = (name: string) => /\.cfg$/i.test(name);
export const stem = (name: string) => name.replace(/\.[^.]*$/, "");

/** Whether a text may import a module. */
export const mentions = (text: string, module: string) => text.split(/[^\w-]+/).includes(stem(module));

/** The spec is one that has a configuration, or else one that no other imports. */
export function projectOf(files: SourceFile[]): Project {
  const [specs, configs] = [files.filter(({ name }) => isSpec(name)), files.filter(({ name }) => isConfig(name))];
  const own = (spec: string) => configs.find(({ name }) => stem(name) === stem(spec));
  const configured = specs.filter(({ name }) => own(name));
  const likely = configured.length > 0 ? configured : specs;
  const spec = likely.find(spec => likely.every(other => other === spec || !mentions(other.text, spec.name))) ?? likely[0];
  const config = /\.tla$/i.test(spec.name) ? (own(spec.name) ?? configs.at(0))?.name : undefined;
  return v.parse(Project, { files, options: { spec: spec.name, config } });
}

/** As the command does, it goes by a byte order mark. */
export async function readFile(file: File): Promise<SourceFile> {
  if (file.size > MOST_FILE_BYTES) throw new Error(`${file.name} is larger than the limit of ${MOST_FILE_BYTES >> 20} MiB.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const marks: Partial<Record<string, string>> = { "255,254": "utf-16le", "254,255": "utf-16be" };
  return { name: file.name, text: withLineFeeds(new TextDecoder(marks[bytes.slice(0, 2).join()]).decode(bytes)) };
}

/** Several names have commas between them. Anything else is one expression. */
function formulas(text: string): string[] {
  return (/^[\w:!, ]*$/.test(text) ? text.split(",") : [text]).map(part => part.trim()).filter(part => part !== "");
}

export function modelOf({ files, options }: Project): Model {
  const constant = (text: string): [string, string] => {
    const [name, ...value] = text.split("=");
    return [name.trim(), value.join("=").trim()];
  };
  return {
    files: Object.fromEntries(files.map(({ name, text }) => [name, text])),
    spec: options.spec,
    config: options.config || null,
    main: options.main.trim() || null,
    init: options.init.trim() || null,
    step: options.step.trim() || null,
    invariants: formulas(options.invariants),
    properties: formulas(options.temporal),
    constants: options.constants.split(";").filter(text => text.trim() !== "").map(constant),
    deadlock: options.deadlock === "" ? null : options.deadlock === "yes",
    memory: Number(options.memory) * 2 ** 20,
  };
}
