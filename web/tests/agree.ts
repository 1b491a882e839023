// Checks each case of some suites natively and under WebAssembly, and lists those whose verdicts or counts differ.
// usage: tsx tests/agree.ts PRIMED SUITE...

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { parseArgs } from "node:util";

import { modelFrom, resultOf } from "./module.ts";

const { values, positionals: [primed, ...suites] } = parseArgs({ allowPositionals: true, options: { seconds: { type: "string", default: "60" } } });
let [agreed, differed, skipped] = [0, 0, 0];

for (const suite of suites) {
  for (const { id, spec, config, args = [], command = "check" } of JSON.parse(readFileSync(resolve(suite, "cases.json"), "utf8"))) {
    const [path, flags] = [resolve(suite, spec ?? ""), args as string[]];
    const folder = dirname(path);
    const valuesOf = (name: string) => flags.filter(flag => flag.startsWith(`--${name}=`)).map(flag => flag.slice(name.length + 3)).join();
    const isExpressible = command === "check" && flags.every(flag => /^--(?:no-deadlock$|(?:invariant|temporal|main|init|step)=)/.test(flag));
    const line = ["check", path, "--json", "--workers=1", "--sandbox", ...(config ? ["--config", resolve(suite, config)] : []), ...flags];
    const run = isExpressible ? spawnSync(primed, line, { encoding: "utf8", timeout: Number(values.seconds) * 1000, killSignal: "SIGKILL", maxBuffer: 2 ** 28 }) : undefined;
    if (!run || run.signal) {
      skipped++;
      continue;
    }
    const native = JSON.parse(run.stdout);
    const names = readdirSync(folder).filter(name => /\.(?:tla|qnt|cfg|json|ndjson|csv|txt)$/i.test(name));
    const files = Object.fromEntries(names.map(name => [name, readFileSync(resolve(folder, name), "utf8")]));
    const result = resultOf(modelFrom(files, {
      spec: basename(path),
      config: config ? basename(config) : "",
      invariants: valuesOf("invariant"),
      temporal: valuesOf("temporal"),
      main: valuesOf("main"),
      init: valuesOf("init"),
      step: valuesOf("step"),
      deadlock: flags.includes("--no-deadlock") ? "no" : "",
    }));
    const facts = (of: Record<string, unknown>) => JSON.stringify(["verdict", "name", "distinct", "generated", "depth", "trace_states"].map(key => of[key]));
    const [ours, theirs] = [facts(result), facts({ ...native, trace_states: native.trace?.length ?? 0 })];
    if (ours === theirs) {
      agreed++;
    } else {
      differed++;
      console.log(`${id}: natively ${theirs}, but ${ours}: ${result.why}`);
    }
  }
}

console.log(`${agreed} agree, ${differed} differ, and ${skipped} took too long or need a flag that the page lacks.`);
process.exitCode = differed > 0 || agreed === 0 ? 1 : 0;
