import { element, note, severityBadge } from "../page/dom.js";
import { count, number, searchable, searchWords } from "../page/text.js";
import { addressOf, addressWith, setting } from "./address.js";
import { anyDetail, data, detailsOf, models, modelTotal } from "./data.js";
import {
  findingList,
  leftOut,
  leftOutOf,
  matchCount,
  menu,
  modelLink,
  numberColumn,
  paged,
  section,
  table,
} from "./parts.js";
import { namedBy } from "./search.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Finding, Model } from "./data.js" */

const FINDINGS_AT_ONCE = 3;
const SEARCHED_FIELDS = /** @type {const} */ (["rule", "function", "node", "op", "message"]);

const SEVERITIES = ["error", "warning", "info"];

/**
 * An empty severity or rule stands for any.
 * @param {string} severity
 * @param {string} rule
 * @returns {(row: {rule: string, severity: string}) => boolean}
 */
export function ruleFilter(severity, rule) {
  return (row) => (!severity || row.severity === severity) && (!rule || row.rule === rule);
}

/** @returns {Child[]} */
export function findingsView() {
  const [severity, rule] = [setting("severity"), setting("rule")];
  const words = searchWords(setting("q"));
  const isWanted = ruleFilter(severity, rule);
  /** @type {(model: Model) => Finding[]} */
  const matching = (model) => {
    const left = words.filter((word) => !namedBy(word)(model));
    return detailsOf(model, "findings").rows.filter(
      (row) =>
        isWanted(row) &&
        left.every((word) => SEARCHED_FIELDS.some((field) => searchable(row[field] ?? "").includes(word))),
    );
  };
  const quickTests = words.map((word) => [
    namedBy(word),
    ...SEARCHED_FIELDS.map((field) => anyDetail("findings", field, (text) => searchable(text).includes(word))),
  ]);
  const hasMatch = onceForEachListing("findings", (model) => matching(model).length > 0, words);
  const wantedCount = onceForEachListing("rules", (model) =>
    detailsOf(model, "rules").rows.reduce((sum, row) => sum + (isWanted(row) ? row.findings : 0), 0),
  );
  const isNamed = (/** @type {Model} */ model) => words.every((word) => namedBy(word)(model));
  const found = models.filter(
    (model) =>
      wantedCount(model) > 0 &&
      (isNamed(model) || (quickTests.every((ways) => ways.some((way) => way(model))) && hasMatch(model))),
  );
  const gravity = onceForEachListing("rules", (model) =>
    SEVERITIES.indexOf(detailsOf(model, "rules").rows.find(isWanted)?.severity ?? ""),
  );
  const gravestFirst = SEVERITIES.flatMap((_, rank) => found.filter((model) => gravity(model) === rank));
  const total =
    words.length > 0
      ? ""
      : ` with ${count(
          found.reduce((sum, model) => sum + wantedCount(model), 0),
          "finding",
        )}`;
  const entry = (/** @type {Model} */ model) => {
    const rows = matching(model);
    return modelEntry(model, rows, isNamed(model) ? wantedCount(model) : rows.length);
  };
  const rules = data.totals.rules ?? [];
  const names = new Set(rules.filter(ruleFilter(severity, "")).map((row) => row.rule));
  return [
    section(
      "Findings",
      element("div", { class: "filters" }, [
        ...["", ...SEVERITIES].map(severityChip),
        menu(
          "rule",
          "Any rule",
          [...names].sort().map((name) => [name, name]),
        ),
        matchCount(count(found.length, "model") + total),
      ]),
      !rule && words.length === 0 && ruleTable(rules.filter(isWanted)),
      paged(gravestFirst, (page) => element("ul", { class: "entries" }, page.map(entry))),
      leftOut(modelTotal - models.length, "model", "SELECT * FROM findings"),
      words.length > 0 && leftOut(findingsLeftOut(), "finding", "SELECT * FROM findings"),
    ),
  ];
}

/**
 * Models with equal rows share a listing, so work on the rows need be done only once for all of them.
 * @template Result
 * @param {"findings" | "rules"} kind
 * @param {(model: Model) => Result} work
 * @param {string[]} [words] if the result also depends on which of these are in the model's name
 */
function onceForEachListing(kind, work, words = []) {
  /** @type {Map<string | number | undefined, Result>} */
  const results = new Map();
  return (/** @type {Model} */ model) => {
    const listing = data.details[kind]?.listingOfModel[model.position];
    const key = words.length === 0 ? listing : `${listing} ${words.map((word) => namedBy(word)(model))}`;
    const result = results.get(key) ?? work(model);
    results.set(key, result);
    return result;
  };
}

/** How many findings the search cannot see. */
function findingsLeftOut() {
  const detail = data.details.findings;
  const held = detail?.listingOfModel.reduce(
    (sum, listing) => sum + (detail.rows.listings[listing]?.cells.length ?? 0),
    0,
  );
  return (data.counts.findings ?? 0) - (detail && held ? held / detail.rows.columns.length : 0);
}

/** @param {string} severity */
function severityChip(severity) {
  const rules = (data.totals.rules ?? []).filter(ruleFilter(severity, setting("rule")));
  const current = setting("severity") === severity && { "aria-current": "true" };
  return element(
    "a",
    { id: `severity-${severity}`, class: "chip", href: addressWith({ severity }), ...current },
    `${severity || "all"} (${number(rules.reduce((sum, row) => sum + row.findings, 0))})`,
  );
}

/** @param {NonNullable<typeof data.totals.rules>} rules */
function ruleTable(rules) {
  return (
    rules.length > 0 &&
    element("details", {}, [
      element("summary", {}, "Totals by rule"),
      table(rules, [
        { title: "Rule", show: ({ rule, severity }) => element("a", { href: addressWith({ rule, severity }) }, rule) },
        { title: "Severity", show: ({ severity }) => severityBadge(severity) },
        numberColumn("Models", (row) => row.models),
        numberColumn("Findings", (row) => row.findings),
      ]),
    ])
  );
}

/**
 * @param {Model} model
 * @param {Finding[]} rows
 * @param {number} total
 */
function modelEntry(model, rows, total) {
  const first = rows.slice(0, FINDINGS_AT_ONCE);
  const href = addressOf({
    view: "model",
    path: model.path,
    graph: model.graph_index,
    severity: setting("severity"),
    rule: setting("rule"),
  });
  return element("li", {}, [
    element("h3", {}, modelLink(model)),
    findingList(first),
    rows.length === 0
      ? leftOutOf(model, "findings", "finding", { rows, total })
      : total > first.length && note(element("a", { href }, `${number(total - first.length)} more in this model`)),
  ]);
}
