// The built page in Chromium, as a user meets it. Screenshots of each view go to `target/screenshots`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { pathToFileURL } from "node:url";

import type { BrowserContextOptions, Page } from "playwright-core";

import { pack } from "../src/packing.ts";
import { launch, PAGE } from "./browser.ts";

const ROOT = join(import.meta.dirname, "../..");
const SHOTS = join(ROOT, "target/screenshots");
const browser = await launch();
after(() => browser.close());
mkdirSync(SHOTS, { recursive: true });

/** The test fails if the page has an error, or asks for anything from elsewhere. */
async function open(t: TestContext, address = PAGE, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 }, ...options });
  const [faults, workers]: string[][] = [[], []];
  page.on("pageerror", error => faults.push(error.message));
  page.on("console", message => message.type() === "error" && faults.push(message.text()));
  page.on("request", request => /^(?:file:|blob:|data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()));
  page.on("worker", worker => workers.push(worker.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return Object.assign(page, { started: workers });
}

const shows = (page: Page, selector: string, hasText: string | RegExp) => page.locator(selector, { hasText }).first().waitFor();
const texts = (page: Page, selector: string) => page.locator(selector).allTextContents();
const shoot = (page: Page, name: string) => page.screenshot({ path: join(SHOTS, `${name}.png`) });

async function drop(page: Page, files: Record<string, string | Buffer>) {
  const bytes = Object.entries(files).map(([name, text]) => [name, [...Buffer.from(text)]] as const);
  const dataTransfer = await page.evaluateHandle(bytes => {
    const transfer = new DataTransfer();
    for (const [name, content] of bytes) transfer.items.add(new File([new Uint8Array(content)], name));
    return transfer;
  }, bytes);
  await page.dispatchEvent(".cm-content", "drop", { dataTransfer });
  await shows(page, "#tabs", bytes[0][0]);
}

async function check(page: Page, verdict: string) {
  await page.click("#check");
  await shows(page, "#result .verdict", verdict);
}

const COUNTER = "---- MODULE Counter ----\r\n\\* 计数 🔢\r\nEXTENDS Limits\r\nVARIABLE count\r\nInit == count = 0\r\nNext == count' = (cuont + 1) % Top\r\nSmall == count >= 0 /\\ count < 3\r\n====";
const LIMITS = "---- MODULE Limits ----\nEXTENDS Integers\nCONSTANT Top\n====";

test("a typo in dropped files is marked, fixed, and still fixed after a reload", async t => {
  const page = await open(t);
  await drop(page, {
    "Limits.tla": Buffer.from(`\ufeff${LIMITS}`, "utf16le"),
    "Counter.tla": `\ufeff${COUNTER}`,
    "Counter.cfg": "INIT Init NEXT Next CONSTANT Top = 3 INVARIANT Small",
  });
  await shows(page, "#problems", "did you mean `count`");
  assert.deepEqual(await texts(page, ".cm-lintRange-error"), ["cuont"]);
  await shoot(page, "typo");
  await page.dblclick(".cm-lintRange-error");
  await page.keyboard.type("count");
  await page.locator("#problems .note").waitFor({ state: "detached" });
  await page.reload();
  await check(page, "ok");
  await shows(page, ".figures", "3 distinct states, 4 generated");
  assert.equal(await page.locator(".node").count(), 3);

  await page.getByRole("button", { name: "Counter.cfg" }).click();
  await page.locator(".cm-content").fill("INIT Init NEXT Next CONSTANT Top = 5 INVARIANT Small");
  await page.locator("#stale").waitFor();
  await page.keyboard.press("Control+Enter");
  await shows(page, ".verdict", "invariant violated");
  assert.equal((await texts(page, "mark.fault")).join(""), "count < 3");
  assert.ok(await page.locator("#stale").isHidden());
});

test("a counterexample is stepped through by keyboard, shared, and opened without running", async t => {
  const page = await open(t);
  await page.keyboard.press("Control+Enter");
  await shows(page, ".status", "MutualExclusion, after 6 steps");
  assert.deepEqual(await texts(page, ".lane"), ["0", "1"]);
  assert.deepEqual(await texts(page, ".why"), ['true: pc[0] = "inside"', 'true: pc[1] = "inside"']);
  await shoot(page, "counterexample");
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowDown");
  assert.deepEqual(await texts(page, ".step[aria-current=true]"), ["2 GiveWayFirst(0)"]);
  assert.deepEqual(await texts(page, ".detail tr.changed th"), ["pc", "turn"]);
  assert.deepEqual(await texts(page, "pre.changed"), ['pc[0] = "yielded"  (was "idle")', "turn = 1  (was 0)"]);
  assert.match((await texts(page, "mark.action")).join(""), /Move\(p, "idle", "yielded"\)/);
  await page.locator(".node").last().click();
  await shoot(page, "graph");

  await page.click("#share");
  const other = await open(t, await page.inputValue("#link"));
  await shows(other, ".status", "Nothing has been run");
  assert.deepEqual(await texts(other, ".step"), await texts(page, ".step"));
  await other.getByRole("button", { name: "PetersonBroken.cfg" }).click();
  await other.waitForTimeout(1000);
  assert.deepEqual([other.started, await texts(other, ".verdict")], [[], []]);
  await other.locator(".step").last().click();
  await shoot(other, "link");
  await check(other, "invariant violated");
});

test("a long search shows its progress, leaves the page alive, and stops", async t => {
  const page = await open(t);
  await drop(page, { "far.QNT": "module far { var x: int\n var y: int\n action init = all { x' = 0, y' = 0 }\n action step = any { all { x' = x + 1, y' = y }, all { y' = y + 1, x' = x } } }" });
  await page.click("#check");
  await shows(page, ".figures", /\d,\d{3} distinct/);
  await shoot(page, "progress");
  await page.click("#stop");
  await shows(page, ".verdict", "incomplete");
  await shows(page, "#result", "You stopped the run");
  assert.ok(await page.isDisabled("#stop"));
  await page.selectOption("[name=memory]", "64");
  await page.click("#check");
  await page.locator("#result", { hasText: "within 64 MiB" }).waitFor({ timeout: 120_000 });
  assert.deepEqual(await texts(page, ".verdict"), ["incomplete"]);
});

test("steps are taken by hand, and taken back", async t => {
  const page = await open(t, PAGE, { colorScheme: "dark" });
  await page.selectOption("#projects", "peterson");
  await page.click("#explore");
  for (const choice of ["Init", "Raise(0)"]) {
    await shows(page, ".choice:focus", choice);
    await page.keyboard.press("Enter");
  }
  await page.locator(".choice", { hasText: "Raise(1)" }).click();
  await page.locator(".disabled", { hasText: "Enter(0)" }).click();
  await shows(page, ".why", 'blocks Enter(0), as pc[p] = "raised"');
  await shoot(page, "explore");
  await page.getByRole("button", { name: "Step back" }).click();
  await shows(page, ".choice", "Raise(1)");
  assert.deepEqual(await texts(page, ".step"), ["1 Init", "2 Raise(0)"]);

  await page.selectOption("#projects", "bounded-buffer: broken");
  await page.click("#check");
  await page.getByRole("button", { name: "Explore from this state" }).waitFor();
  await shoot(page, "pluscal");
  await page.locator(".step", { hasText: "Ask(c2)" }).click();
  await page.getByRole("button", { name: "Explore from this state" }).click();
  await shows(page, ".choice", "Stock(c2)");
  await shows(page, ".disabled", "Wake(c1)");
});

test("a lasso fits a narrow screen, on a page that is served", async t => {
  const types: Record<string, string> = { html: "text/html", css: "text/css", js: "text/javascript" };
  const server = createServer(({ url = "" }, response) => {
    response.setHeader("content-type", types[url.split(".")[1]]).end(readFileSync(join(ROOT, "web/dist", basename(url))));
  });
  await new Promise<void>(resolve => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close());
  const page = await open(t, `http://127.0.0.1:${(server.address() as AddressInfo).port}/index.html`, { viewport: { width: 375, height: 760 } });
  await page.selectOption("#projects", "peterson: Quint, no fairness");
  await check(page, "property violated");
  await shows(page, ".ending", "for ever");
  assert.ok((await page.locator(".step.loop").count()) > 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  await shoot(page, "narrow");
});

test("a link replaces no text of the user's, and its own text stays text", async t => {
  const page = await open(t);
  await page.locator(".cm-content").fill("my own words");
  const markup = "<img src=x onerror=alert(1)>";
  const place = { file: markup, line: 1, from: 900, to: 3 };
  const trace = {
    files: { [markup]: markup }, first: 1, loopStart: 7, ending: markup,
    steps: [{ action: markup, lane: markup, place, changes: [markup], variables: [{ name: markup, value: markup, isChanged: true }] }],
    notes: [{ severity: "error", code: markup, message: markup, help: markup, marks: [{ place, message: markup }] }],
  };
  await page.goto(`${PAGE}#v1=${await pack(JSON.stringify({ project: { files: [{ name: markup, text: markup }], options: { spec: markup } }, trace }))}`);
  await shows(page, ".step", markup);
  assert.equal(await page.locator("img[src=x]").count(), 0);
  for (const [fragment, message] of [["#v1=H4sIAAAA", "damaged"], ["#v2=x", "newer"], [`#v1=${await pack(" ".repeat(20e6) + "{}")}`, "too large"]]) {
    await page.goto(PAGE + fragment);
    await shows(page, "#message", message);
    await shows(page, ".cm-content", "my own words");
  }
});

test("files are made, given constants, downloaded and deleted, and text that cannot be stored is warned of", async t => {
  const page = await open(t);
  page.on("dialog", dialog => void dialog.accept("ring.qnt"));
  await page.click("#new");
  await page.locator(".cm-content").fill("module ring { const N: int\n var x: int\n action init = x' = 0\n action step = x' = (x + 1) % N }");
  await page.selectOption("[name=spec]", "ring.qnt");
  await page.fill("[name=constants]", "N = 7");
  await check(page, "ok");
  await shows(page, ".figures", "7 distinct states");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.match(readFileSync(await download.path(), "utf8"), /^module ring/);
  await page.click("#remove");
  assert.deepEqual(await texts(page, "#tabs button"), ["PetersonBroken.tla", "Peterson.tla", "PetersonBroken.cfg"]);

  const large = (name: string, length: number) => ({ name, mimeType: "text/plain", buffer: Buffer.alloc(length, "data\n") });
  await page.setInputFiles("#added", large("a.txt", 3e6));
  await shows(page, "#message", "larger than the limit");
  await page.setInputFiles("#added", ["a.txt", "b.txt", "c.txt"].map(name => large(name, 2e6)));
  await shows(page, "#message", "a reload will lose it");
});

test("two tabs that edit one spec both keep their text", async t => {
  const context = await browser.newContext();
  t.after(() => context.close());
  const tabs = [await context.newPage(), await context.newPage()];
  for (const [at, tab] of tabs.entries()) {
    await tab.goto(PAGE);
    await tab.locator(".cm-content").fill(`words ${at}`);
    await tab.locator("#problems .note").first().waitFor();
  }
  await tabs[0].locator(".cm-content").fill("words 0, and more");
  for (const [tab, text] of [[tabs[0], "words 0, and more"], [tabs[1], "words 1"]] as const) {
    await tab.reload();
    await shows(tab, ".cm-content", text);
  }
});

test("a link and a stored project of version 1 still open", async t => {
  const fixture = (name: string) => readFileSync(join(import.meta.dirname, "fixtures", name), "utf8").trim();
  const page = await open(t, PAGE + fixture("link-1.txt"));
  await shows(page, ".step", "Enter(0)");
  await page.evaluate(project => localStorage.setItem("primed.v1.project.1", project), fixture("project-1.json"));
  await page.goto(PAGE);
  await page.selectOption("#projects", "primed.v1.project.1");
  await check(page, "deadlock");
});

test("the page of --html is the same view", async t => {
  const file = join(SHOTS, "report.html");
  const primed = process.env.PRIMED ?? join(ROOT, "target/release/primed");
  assert.equal(spawnSync(primed, ["check", "corpus/peterson/PetersonBroken.tla", "--html", file], { cwd: ROOT }).status, 1);
  const page = await open(t, pathToFileURL(file).href);
  assert.deepEqual(await texts(page, "mark.fault"), ['pc[0] = "inside"', 'pc[1] = "inside"']);
  assert.deepEqual([await texts(page, ".lane"), await page.locator(".node.taken").count()], [["0", "1"], 7]);
  await shoot(page, "html");
  await page.keyboard.press("ArrowLeft");
  assert.deepEqual(await texts(page, ".step[aria-current=true]"), ["6 RaiseSecond(0)"]);
});
