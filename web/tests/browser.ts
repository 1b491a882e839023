// Headless Chromium, from the PATH.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const PAGE = pathToFileURL(join(import.meta.dirname, "../dist/index.html")).href;

export function launch() {
  const executablePath = process.env.PATH?.split(delimiter).map(folder => join(folder, "chromium")).find(path => existsSync(path));
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  return chromium.launch({ executablePath, args });
}
