// Builds `dist`, the folder to publish.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import { examples } from "./examples.ts";

process.chdir(import.meta.dirname);
execFileSync("cargo", ["build", "--release", "--target-dir=target"], { cwd: "checker", stdio: "inherit" });
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");

// A script can be loaded where nothing can be fetched, as when the page is opened as a file.
const packed = gzipSync(readFileSync("checker/target/wasm32-unknown-unknown/release/primed_web.wasm"), { level: 9 });
writeFileSync("dist/checker.js", `const PACKED_MODULE = "${packed.toString("base64")}";\n`);

const common = { bundle: true, minify: true, target: "es2023", absWorkingDir: resolve() };
const worker = buildSync({ ...common, entryPoints: ["src/worker.ts"], write: false }).outputFiles[0].text;
const projects = examples().map(({ name, project }) => ({ name, project }));
const define = { WORKER: JSON.stringify(worker), EXAMPLES: JSON.stringify(projects) };
const { metafile } = buildSync({ ...common, entryPoints: ["src/main.ts", "src/page.css"], outdir: "dist", define, metafile: true });
copyFileSync("src/index.html", "dist/index.html");

const bundled = new Set(Object.keys(metafile.inputs).flatMap(path => /^node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licence = (title: string, folder: string) => {
  const files = readdirSync(folder, { withFileTypes: true }).filter(file => file.isFile() && /^(licen[cs]e|copying|notice)/i.test(file.name));
  return [title, ...files.map(file => readFileSync(`${folder}/${file.name}`, "utf8"))].join("\n\n");
};

interface Crate { name: string; license: string | null; manifest_path: string; source: string | null }
const listing = ["metadata", "--format-version=1", "--filter-platform=wasm32-unknown-unknown"];
const crates = (JSON.parse(execFileSync("cargo", listing, { cwd: "checker", encoding: "utf8", maxBuffer: Infinity })) as { packages: Crate[] }).packages;
const licences = [
  licence("primed", ".."),
  ...[...bundled].map(folder => licence(folder.replace("node_modules/", ""), folder)),
  // A crate without a source is one of ours.
  ...crates.filter(crate => crate.source).map(crate => licence(`${crate.name} (${crate.license ?? "see below"})`, dirname(crate.manifest_path))),
];
writeFileSync("dist/licenses.txt", licences.join("\n\n"));
console.log(`Built web/dist. The module is ${(packed.length / 1e6).toFixed(2)} MB compressed.`);
