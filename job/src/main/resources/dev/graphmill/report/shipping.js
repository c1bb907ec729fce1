// The head of the overview of an `optimize` run: what can be shipped.
import { addressOf } from "../page/address.js";
import { element, note, prose } from "../page/dom.js";
import { count, number, times } from "../page/text.js";
import { hasTable, models } from "./data.js";
import { CONCERNS, DECISIONS, MEASURES, reasonOf, shipsRewrite } from "./decision.js";
import { modelsLeftOut } from "./models.js";
import { section } from "./parts.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Model } from "./data.js" */

/** @type {Record<string, string>} */
const ADVICE = {
  unverified: "TensorFlow has not compared their answers with the original's. Run `optimize --verify`.",
  guessed: "A tensor that callers fetch may be gone. Name the outputs with `--manifest`.",
  errors: "The original has a fault, such as an op that will not load.",
};

export function shippingSection() {
  const all = models.filter((model) => model.status);
  const shipped = all.filter(shipsRewrite);
  const concerns = Object.entries(CONCERNS).map(([concern, { title, holds }]) =>
    shippingLine(shipped.filter(holds).length, { decision: "look", concern }, `${title}. ${ADVICE[concern]}`),
  );
  /** @type {(decision: string) => Child[]} */
  const reasons = (decision) => {
    const chosen = all.filter(DECISIONS[decision].holds);
    return [...new Set(chosen.map(reasonOf))].map((why) => {
      const alike = chosen.filter((model) => reasonOf(model) === why);
      const filter = decision === "original" ? { status: alike[0].status } : { q: why };
      return shippingLine(alike.length, { decision, ...filter }, `${why}.`);
    });
  };
  /** @type {(decision: string, text: string, details: Child[]) => Child} */
  const group = (decision, text, details) => {
    const link = element(
      "a",
      { href: addressOf({ view: "savings", decision }) },
      count(all.filter(DECISIONS[decision].holds).length, "model"),
    );
    return element(
      "li",
      {},
      element("p", {}, element("b", {}, link), " ", text),
      element("ul", { class: "entries" }, details),
    );
  };
  return section(
    "What can I ship?",
    !hasTable("optimized") &&
      note(
        prose("This run has `--stats-only`, so it stored nothing to export. The lists say what a full run would give."),
      ),
    element("ul", { class: "entries", id: "decisions" }, [
      group("ready", "rewritten, verified and ready.", []),
      group("look", "rewritten, and export will write them, but look first:", concerns),
      group("original", "left as the original:", reasons("original")),
      all.some(DECISIONS.nothing.holds) && group("nothing", "not exported:", reasons("nothing")),
    ]),
    note(
      prose(
        "Each graph counts here, whereas `export` counts files. `export --dry-run` also checks the files as they are now.",
      ),
    ),
    measuredGains(shipped),
    modelsLeftOut(),
  );
}

/**
 * @param {number} total nothing is shown for none
 * @param {Record<string, string | undefined>} filters
 * @param {string} text
 */
function shippingLine(total, filters, text) {
  const link = element("a", { href: addressOf({ view: "savings", ...filters }) }, number(total));
  return total > 0 && element("li", {}, link, ": ", prose(text));
}

/** @param {Model[]} shipped */
function measuredGains(shipped) {
  const means = MEASURES.flatMap(({ title, gain }) => {
    const logs = shipped.flatMap((model) => gain(model) ?? []).map(Math.log);
    const mean = Math.exp(logs.reduce((sum, log) => sum + log, 0) / logs.length);
    return logs.length > 0 ? [`${title.toLowerCase()} ${times(mean)} in ${count(logs.length, "model")}`] : [];
  });
  return note(
    means.length > 0
      ? `Measured gains of the rewrites, as geometric means: ${means.join(", ")}.`
      : prose("Cold start, latency and memory were not measured for any rewrite. Run `optimize --measure`."),
  );
}
