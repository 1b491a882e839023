// The grammars under VS Code's own tokenizer, and the check command against a stand-in for VS Code's API.
// PRIMED is the path of the program.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import process from "node:process";
import { test } from "node:test";
import { compileFunction } from "node:vm";

import { buildSync } from "esbuild";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const require = createRequire(import.meta.url);
await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));

/** The innermost scope of each token. */
async function scopes(language, line) {
  const grammar = JSON.parse(readFileSync(`syntaxes/${language}.json`, "utf8"));
  const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => grammar });
  const { tokens } = (await registry.loadGrammar(grammar.scopeName)).tokenizeLine(line, null);
  return Object.fromEntries(tokens.map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes.at(-1)]));
}

test("each language is highlighted", async () => {
  for (const [language, line, expected] of [
    ["tla", "Op(a) == IF a \\in S (* (* x *) THEN *) ELSE 1", { Op: "entity.name.function", "\\in": "keyword.operator", " THEN ": "comment.block", ELSE: "keyword.control" }],
    ["tla", "(* --algorithm A { await x } *) await", { "--algorithm": "keyword.control", await: "keyword.control", " await": "source.tlaplus" }],
    ["quint", 'action pay = all { "//" } // all', { pay: "entity.name.function", all: "keyword.control", '"//"': "string.quoted.double", "// all": "comment.line.double-slash" }],
    ["cfg", "INVARIANTS Safe \\* INIT", { INVARIANTS: "keyword.control", "\\* INIT": "comment.line" }],
  ]) {
    const found = await scopes(language, line);
    for (const [token, scope] of Object.entries(expected)) assert.equal(found[token], scope, `${token} in ${line}`);
  }
});

async function check(program, file, flags) {
  const seen = { errors: [] };
  const nothing = () => undefined;
  const panel = { webview: {}, onDidDispose: nothing, reveal: nothing };
  const vscode = {
    workspace: {
      getConfiguration: () => ({ get: (key, otherwise) => (key === "path" ? program : otherwise) }),
      saveAll: nothing,
      onDidChangeTextDocument: nothing,
    },
    languages: { createDiagnosticCollection: () => ({ clear: nothing, set: (marks) => (seen.marks = marks) }) },
    window: {
      createOutputChannel: () => ({ clear: nothing, append: nothing, show: nothing }),
      withProgress: (_, work) => work({ report: nothing }, { onCancellationRequested: nothing }),
      createWebviewPanel: (_, __, { viewColumn }) => Object.assign(panel, { viewColumn }),
      showErrorMessage: (message) => seen.errors.push(message),
    },
    Uri: { file: (file) => file },
    Range: function (line) { this.line = line; },
    Diagnostic: function (range, message) { Object.assign(this, { range, message }); },
    DiagnosticSeverity: {},
    ProgressLocation: {},
    ViewColumn: { Beside: "beside" },
  };
  const [{ text }] = buildSync({ entryPoints: ["src/checker.ts"], format: "cjs", write: false }).outputFiles;
  const module = {};
  compileFunction(text, ["module", "require"])(module, (name) => (name === "vscode" ? vscode : require(name)));
  await new module.exports.Checker().check(file, flags);
  return { ...seen, panel };
}

const spec = path.resolve("../../examples/box-office/BoxOffice.tla");

test("a violation is marked on the source, and its trace opens beside it", async () => {
  const { errors, marks, panel } = await check(process.env.PRIMED, spec, ["--invariant=SoldOut"]);
  assert.deepEqual(errors, []);
  const [[file, [mark]]] = marks;
  assert.deepEqual([file, mark.code], [spec, "invariant-violated"]);
  assert.match(readFileSync(spec, "utf8").split("\n")[mark.range.line], /^SoldOut/);
  assert.equal(panel.viewColumn, "beside");
  assert.match(panel.webview.html, /invariant violated[^]*Init/);
});

test("a program that is missing is reported", async () => {
  const { errors } = await check("no-such-primed", spec, []);
  assert.match(errors[0], /no-such-primed/);
});
