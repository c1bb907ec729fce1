// Times the pages in Chromium: node benchmark.js SCRATCH_FOLDER MODEL...
// The report is of generated models that all differ, since a page stores equal rows only once.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { browser } from "./browser.js";

/** @import { Page } from "playwright-core" */

const MODELS = 20_000;
const REPEATS = 3;
const OPS = `Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Elu Erf Erfc Exp Expm1 Floor Identity Inv Lgamma
  Log Log1p LogSoftmax Neg OnesLike Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Snapshot Softmax
  Softplus Softsign Sqrt Square StopGradient Tan Tanh ZerosLike`.split(/\s+/);

const [scratch, ...viewed] = process.argv.slice(2).map((path) => resolve(path));
const launcher = process.env.GRAPHMILL ?? fileURLToPath(new URL("../../graphmill", import.meta.url));

/**
 * A chain of 60 ops, and five nodes that audit rules find.
 * @param {number} model
 */
function graphText(model) {
  const type = (/** @type {string} */ key) => `attr { key: "${key}" value { type: DT_FLOAT } }`;
  const nodes = [`node { name: "n0" op: "Placeholder" ${type("dtype")} }`];
  for (let node = 1; node <= 60; node++) {
    const op = OPS[Math.floor(Math.random() * OPS.length)];
    nodes.push(`node { name: "n${node}" op: "${op}" input: "n${node - 1}" ${type("T")} }`);
  }
  for (let custom = 0; custom < 5; custom++) {
    nodes.push(
      `node { name: "model_${model}/custom_${custom}" op: "Custom${(model + 97 * custom) % 500}" input: "n60" }`,
    );
  }
  return nodes.join("\n");
}

/**
 * Prints the median time until the browser has painted the result of an action, and the processor
 * time of the page's thread, which other work on the machine hardly moves.
 * @param {string} title
 * @param {string} file
 * @param {((page: Page) => Promise<unknown>)[]} steps the last is timed; without any, opening the page is
 */
async function measure(title, file, ...steps) {
  /** @type {number[][]} */
  const [times, busyTimes] = [[], []];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const page = await (await browser()).newPage();
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    const busyMillis = async () => {
      const { metrics } = await devtools.send("Performance.getMetrics");
      return 1000 * (metrics.find(({ name }) => name === "ThreadTime")?.value ?? Number.NaN);
    };
    let [start, busyAtStart] = [0, 0];
    for (const step of [() => page.goto(pathToFileURL(file).href), ...steps]) {
      busyAtStart = await busyMillis();
      start = performance.now();
      await step(page);
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    }
    times.push(performance.now() - start);
    busyTimes.push((await busyMillis()) - busyAtStart);
    await page.close();
  }
  const [median, busy] = [times, busyTimes].map((all) => all.sort((a, b) => a - b)[REPEATS >> 1].toFixed(0));
  console.log(`${title}: ${median} ms, ${busy} ms busy (${(statSync(file).size / 1e6).toFixed(1)} MB)`);
}

const [fleet, warehouse, report, view] = ["fleet", "warehouse", "report.html", "view.html"].map((name) =>
  join(scratch, name),
);
if (!existsSync(warehouse)) {
  mkdirSync(fleet, { recursive: true });
  for (let model = 0; model < MODELS; model++) {
    writeFileSync(join(fleet, `model_${model}.pbtxt`), graphText(model));
  }
  execFileSync(launcher, ["optimize", fleet, "--out", warehouse, "--with", "findings"]);
}
execFileSync(launcher, ["report", warehouse, "--to", report]);
const tab = (/** @type {string} */ name) => (/** @type {Page} */ page) => page.dispatchEvent(`#tab-${name}`, "click");
const typing = (/** @type {string} */ text) => (/** @type {Page} */ page) => page.fill("#search", text);
await measure("Open the report", report);
await measure("Search models", report, tab("Models"), typing("tanh 99"));
await measure("Sort by savings", report, tab("Rewrites"));
await measure("Filter findings", report, tab("Findings"), (page) => page.selectOption("#filter-rule", "unknown-op"));
await measure("Search findings", report, tab("Findings"), typing("custom4"));
for (const model of viewed) {
  execFileSync(launcher, ["view", model, "--to", view]);
  await measure(`Open the view of ${model}`, view);
}
await (await browser()).close();
