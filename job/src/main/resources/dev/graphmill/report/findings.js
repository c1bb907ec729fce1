import { addressOf, addressWith, setting } from "../page/address.js";
import { element, note, severityBadge } from "../page/dom.js";
import { count, number, searchWords } from "../page/text.js";
import { data, detailsOf, hasTable, models, modelTotal } from "./data.js";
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
import { isNamedBy, passingRows, rowTest } from "./search.js";
import { allOf, amongPaths, sqlCommand, sqlText, takeOut } from "./takeout.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Finding, Model } from "./data.js" */
/** @import { RowTest } from "./search.js" */

export const findingTotal = (data.totals.rules ?? []).reduce((sum, row) => sum + row.findings, 0);

const FINDINGS_AT_ONCE = 3;
const SEARCHED_FIELDS = /** @type {const} */ (["rule", "severity", "function", "node", "op", "message", "remedy"]);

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
  const filters = [
    ...(severity ? [rowTest("findings", ["severity"], (_, text) => text === severity)] : []),
    ...(rule ? [rowTest("findings", ["rule"], (_, text) => text === rule)] : []),
  ];
  const wordTests = words.map((word) => rowTest("findings", SEARCHED_FIELDS, (searched) => searched.includes(word)));

  // The counts by rule are whole, even where the page has left findings out.
  const matches = models.flatMap((model) => {
    const byRule = detailsOf(model, "rules").rows.filter(isWanted);
    const tests = [...filters, ...wordTests.filter((_, index) => !isNamedBy(model, words[index]))];
    const total =
      tests.length === filters.length
        ? byRule.reduce((sum, row) => sum + row.findings, 0)
        : passingRows(model, "findings", tests).length;
    return total > 0 ? [{ model, tests, total, gravest: byRule[0].severity }] : [];
  });
  const gravestFirst = SEVERITIES.flatMap((one) => matches.filter(({ gravest }) => gravest === one));
  const findings = matches.reduce((sum, { total }) => sum + total, 0);
  const entry = (/** @type {typeof matches[number]} */ { model, tests, total }) => {
    const { rows } = detailsOf(model, "findings");
    return modelEntry(
      model,
      passingRows(model, "findings", tests, FINDINGS_AT_ONCE).map((row) => rows[row]),
      total,
    );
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
        matchCount(`${count(matches.length, "model")} with ${count(findings, "finding")}`),
      ]),
      !rule && words.length === 0 && ruleTable(rules.filter(isWanted)),
      paged(gravestFirst, (page) => element("ul", { class: "entries" }, page.map(entry))),
      takeOut(
        "finding",
        findings,
        () => gravestFirst.flatMap(({ model, tests }) => findingCells(model, tests)),
        () => [
          sqlCommand(
            findingsQuery(
              severity,
              rule,
              words,
              matches.map(({ model }) => model),
            ),
          ),
        ],
      ),
      leftOut(modelTotal - models.length, "model", "SELECT * FROM findings"),
      leftOut(findingsLeftOut(), "finding", "SELECT * FROM findings"),
    ),
  ];
}

/**
 * @param {Model} model
 * @param {RowTest[]} tests
 */
function findingCells(model, tests) {
  const { rows } = detailsOf(model, "findings");
  return passingRows(model, "findings", tests).map((index) => {
    const row = rows[index];
    return {
      Path: model.path,
      Graph: model.graph_index,
      Severity: row.severity,
      Rule: row.rule,
      Function: row.function,
      Node: row.node,
      Op: row.op,
      Message: row.message,
      Remedy: row.remedy,
    };
  });
}

/**
 * A word that names a model stands for all of its findings, as it does in the page.
 * @param {string} severity
 * @param {string} rule
 * @param {string[]} words
 * @param {Model[]} found
 */
function findingsQuery(severity, rule, words, found) {
  const text = `lower(concat_ws(' ', ${SEARCHED_FIELDS.join(", ")}))`;
  const readModels = hasTable("models") ? " UNION SELECT path FROM models WHERE format != 'unread'" : "";
  const conditions = [
    // The page lists a file that could not be read among the failures.
    `rule != 'not-audited' OR path IN (SELECT path FROM graphs${readModels})`,
    ...(severity ? [`severity = ${sqlText(severity)}`] : []),
    ...(rule ? [`rule = ${sqlText(rule)}`] : []),
    ...words.map(
      (word) =>
        `contains(${text}, ${sqlText(word.normalize())}) OR ${amongPaths(found.filter((model) => isNamedBy(model, word)))}`,
    ),
  ];
  return `SELECT * FROM findings WHERE ${allOf(conditions)}`;
}

/** How many findings the search and the CSV file cannot see. */
function findingsLeftOut() {
  const detail = data.details.findings;
  const held = detail?.listingOfModel.reduce(
    (sum, listing) => sum + (detail.rows.listings[listing]?.cells.length ?? 0),
    0,
  );
  return findingTotal - (detail && held ? held / detail.rows.columns.length : 0);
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
  const href = addressOf({
    view: "model",
    path: model.path,
    graph: model.graph_index,
    severity: setting("severity"),
    rule: setting("rule"),
  });
  return element("li", {}, [
    element("h3", {}, modelLink(model)),
    findingList(model, rows),
    rows.length === 0
      ? leftOutOf(model, "findings", "finding", { rows, total })
      : total > rows.length && note(element("a", { href }, `${number(total - rows.length)} more in this model`)),
  ]);
}
