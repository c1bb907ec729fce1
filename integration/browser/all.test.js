// One process, so that the tests share their browser.
import { after } from "node:test";
import { browser } from "./browser.js";
import "./report.js";
import "./view.js";

after(async () => (await browser()).close());
