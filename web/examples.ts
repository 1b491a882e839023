// The corpus as projects: each check of its suites that the page's options can express.

import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";

import { parse } from "smol-toml";
import * as v from "valibot";

import { mentions, Project, stem } from "./src/project.ts";

const CORPUS = join(import.meta.dirname, "../corpus");

const names = v.optional(v.array(v.string()), []);
const Check = v.strictObject({
  name: v.string(),
  spec: v.string(),
  config: v.optional(v.string()),
  invariants: names,
  temporal: names,
  deadlock: v.optional(v.pipe(v.boolean(), v.transform(is => (is ? "yes" : "no")))),
  expect: v.record(v.string(), v.unknown()),
});

function example({ name, spec, config, invariants, temporal, deadlock, expect }: v.InferOutput<typeof Check>) {
  const folder = join(CORPUS, dirname(spec));
  const [all, read] = [readdirSync(folder), (name: string) => readFileSync(join(folder, name), "utf8")];
  const used = new Set([basename(spec)]);
  for (const file of used) {
    const imports = read(file).match(/^.*\b(?:EXTENDS|INSTANCE|import)\b.*$/gm)?.join("\n") ?? "";
    all.filter(other => extname(other) === extname(spec) && mentions(imports, other)).forEach(other => used.add(other));
  }
  const configuration = all.find(other => other === basename(config ?? `${stem(spec)}.cfg`));
  const files = [...used, ...(configuration ? [configuration] : [])].map(name => ({ name, text: read(name) }));
  const options = { deadlock, spec: basename(spec), config: configuration, invariants: invariants.join(), temporal: temporal.join() };
  return { name, expect, project: v.parse(Project, { files, options }) };
}

export function examples() {
  const checks = ["suite.toml", "large.toml"].flatMap(suite => parse(readFileSync(join(CORPUS, suite), "utf8")).check as unknown[]);
  return checks.map(check => v.safeParse(Check, check)).flatMap(check => (check.success ? [example(check.output)] : []));
}
