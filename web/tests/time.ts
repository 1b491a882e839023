// Times a check in Chromium and natively on one worker, in turn.
// usage: tsx tests/time.ts PRIMED SPEC CONFIG

import { execFileSync } from "node:child_process";

import { launch, PAGE } from "./browser.ts";

const [primed, spec, config] = process.argv.slice(2);
const browser = await launch();
for (let round = 0; round < 5; round++) {
  const native = execFileSync(primed, ["check", spec, "--config", config, "--workers=1"], { encoding: "utf8" });
  // A new page has optimised nothing.
  const page = await browser.newPage();
  await page.goto(PAGE);
  await page.setInputFiles("#opened", [spec, config]);
  // Its static checks end first.
  await page.waitForTimeout(3000);
  await page.click("#check");
  await page.locator(".verdict").waitFor({ timeout: 600_000 });
  console.log(`native:   ${native.trim().split("\n").at(-1)}\nChromium: ${await page.textContent(".figures")}`);
  await page.close();
}
await browser.close();
