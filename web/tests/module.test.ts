import assert from "node:assert/strict";
import { test } from "node:test";

import { examples } from "../examples.ts";
import { modelOf } from "../src/project.ts";
import type { Model, State } from "../src/protocol.ts";
import { ask, modelFrom, module, packed, resultOf } from "./module.ts";

const tla = (body: string) => ({ "M.tla": `---- MODULE M ----\nEXTENDS Integers, Sequences, FiniteSets, TLC, IOUtils, Json\n${body}\n====` });

function explored(model: Model, from: State | null) {
  const answer = ask(model, { kind: "explore", from });
  assert.equal(answer.kind, "explored");
  return answer;
}

test("the module is small, and reaches only the page", () => {
  assert.ok(packed.length < 3e6, `${packed.length} bytes`);
  const imports = WebAssembly.Module.imports(module).map(({ name }) => name).sort();
  assert.deepEqual(imports, ["memory", "now", "read_request", "request_length", "write_message"]);
});

test("each example has the result that the corpus expects", () => {
  assert.ok(examples().length >= 25);
  for (const { name, project, expect } of examples()) {
    const result = resultOf(modelOf(project));
    assert.deepEqual({ ...result, ...expect }, result, name);
  }
});

test("an index past 32 bits is not cut short", () => {
  assert.equal(resultOf(modelFrom(tla("ASSUME <<7, 8>>[4294967297] = 7"))).verdict, "eval-error");
  assert.equal(resultOf(modelFrom(tla("ASSUME DOMAIN (1 :> 7 @@ 4294967298 :> 8) = {1, 4294967298}"))).verdict, "ok");
  assert.equal(resultOf(modelFrom(tla("ASSUME Cardinality(1..4294967297) = 4294967297"))).verdict, "ok");
  const slice = "module m { var x: List[int]\n action init = x' = [1, 2].slice(0, 4294967297)\n action step = x' = x }";
  assert.equal(resultOf(modelFrom({ "m.qnt": slice })).verdict, "eval-error");
});

test("past its memory or its stack, a run is incomplete", () => {
  const endless = "VARIABLES x, y\nInit == x = 0 /\\ y = 0\nNext == (x' = x + 1 /\\ y' = y) \\/ (y' = y + 1 /\\ x' = x)";
  const cases = [
    [endless, /within 16 MiB/],
    ["VARIABLE x\nInit == x = 0\nNext == x' = Cardinality({<<i, x, i>> : i \\in 1..9000000})", /more memory/],
    ["RECURSIVE F(_)\nF(n) == IF n = 0 THEN 0 ELSE 1 + F(n - 1)\nASSUME F(90000) = 90000", /stack/],
  ] as const;
  for (const [body, why] of cases) {
    const result = resultOf({ ...modelFrom(tla(body)), memory: 16 << 20 });
    assert.equal(result.verdict, "incomplete", body);
    assert.match(String(result.why), why);
  }
});

test("a spec has the page's files, can print, and can start no program", () => {
  const lines: string[] = [];
  const files = { ...tla('ASSUME PrintT(JsonDeserialize("data.json").a) /\\ IOEnv = <<>>'), "data.json": '{"a": 5}' };
  const answer = ask(modelFrom(files), { kind: "check" }, news => news.kind === "print" && lines.push(news.line));
  assert.deepEqual([answer.kind === "checked" && answer.verdict, lines], ["ok", ["5"]]);
  assert.match(String(resultOf(modelFrom(tla('ASSUME IOExec(<<"true">>).exitValue = 0'))).why), /may start no program/);
});

test("exploring tells enabled actions from disabled ones, however they nest", () => {
  const model = modelFrom(tla(`VARIABLE x
Init == x = 0
Up(n) == x + n <= 1 /\\ x' = x + n
Down == x > 0 /\\ x' = x - 1
Reset == x' = 0
Either == (x = 0 /\\ x' = 0) \\/ (x = 5 /\\ x' = 6)
Next == x < 9 /\\ (Down \\/ Reset \\/ Either \\/ (\\E n \\in 1..2 : Up(n)) \\/ \\E m \\in 1..x : x' = m)
Zero == x = 0`), { invariants: "Zero" });
  const here = explored(model, explored(model, null).choices[0].state);
  assert.deepEqual(here.choices.map(({ step }) => step.action), ["Reset", "Either", "Up(1)"]);
  const disabled = here.disabled.map(({ action, why }) => `${action}, ${why}`);
  assert.deepEqual(disabled, ["Down, as x = 0", "Up(2), as x = 0, n = 2", "\\E m \\in 1..x : x' = m, it is empty"]);
  assert.deepEqual([here.broken, explored(model, here.choices[2].state).broken], [[], ["Zero"]]);
});
