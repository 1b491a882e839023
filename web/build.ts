// Builds `dist`, the folder to publish.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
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
const licence = (folder: string) => {
  const texts = readdirSync(folder).filter(name => /^licen[cs]e/i.test(name)).map(name => readFileSync(`${folder}/${name}`, "utf8"));
  return [folder.replace("node_modules/", ""), ...texts].join("\n\n");
};
writeFileSync("dist/licenses.txt", [`primed\n\n${readFileSync("../LICENSE", "utf8")}`, ...[...bundled].map(licence)].join("\n\n"));
console.log(`Built web/dist. The module is ${(packed.length / 1e6).toFixed(2)} MB compressed.`);
