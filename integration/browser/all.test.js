// One process, so that the tests share their browser.
import { after, describe } from "node:test";
import { browser } from "./browser.js";

describe("pages", { concurrency: 3 }, async () => {
  await import("./report.js");
  await import("./view.js");
});

after(async () => (await browser()).close());
