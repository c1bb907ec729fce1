// The pieces that the views are made of. A control has an id, by which it gets the focus back once
// its view is drawn anew.

import { addressOf, addressWith, go, setting } from "../page/address.js";
import { button, element, note, prose, severityBadge } from "../page/dom.js";
import { count, number } from "../page/text.js";
import { shortName } from "./data.js";
import { fateOf } from "./decision.js";
import { shellWord, sqlCommand } from "./takeout.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Finding, Model } from "./data.js" */
/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} show
 * @property {string} [kind] the cells' class: "number", "text" to wrap, or "name" for a path
 * @property {(row: Row) => number | string | undefined} [value] to sort by
 */

const PAGE_LENGTH = 50;

/**
 * @param {string} title
 * @param {...(Child | Child[])} content
 */
export function section(title, ...content) {
  return element("section", {}, element("h2", {}, title), ...content);
}

/** @param {Model} model */
export function modelLink(model) {
  const href = addressOf({ view: "model", path: model.path, graph: model.graph_index });
  return element("a", { id: `model-${model.position}`, class: "path", href, title: model.path }, shortName(model));
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | undefined} value
 * @param {(value: number) => string} [format]
 * @returns {Column<Row>}
 */
export function numberColumn(title, value, format = number) {
  const show = (/** @type {Row} */ row) => {
    const known = value(row);
    return known === undefined ? "" : format(known);
  };
  return { title, kind: "number", value, show };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string | undefined} value
 * @param {string} [kind]
 * @returns {Column<Row>}
 */
export function textColumn(title, value, kind = "text") {
  return { title, kind, value, show: value };
}

/**
 * @template Row
 * @param {readonly Row[]} rows
 * @param {(Column<NoInfer<Row>> | false)[]} wanted
 * @param {(column: Column<Row>) => HTMLElement} [header]
 */
export function table(rows, wanted, header = ({ title, kind = "" }) => element("th", { class: kind }, title)) {
  const columns = wanted.filter((column) => column !== false);
  const cells = (/** @type {Row} */ row) =>
    columns.map(({ title, kind = "", show }) => element("td", { class: kind, "data-title": title }, show(row)));
  return element(
    "div",
    { class: "scroll" },
    element("table", {}, [
      element("thead", {}, element("tr", {}, columns.map(header))),
      element(
        "tbody",
        {},
        rows.map((row) => element("tr", {}, cells(row))),
      ),
    ]),
  );
}

/**
 * A table in pages, sorted as the address says. Rows with no value come last either way.
 * @template Row
 * @param {readonly Row[]} rows
 * @param {(Column<NoInfer<Row>> | false)[]} wanted
 * @param {string} [usualSort] a column's title, behind a minus for the largest first
 */
export function sortedTable(rows, wanted, usualSort = "") {
  const sort = setting("sort") || usualSort;
  const sign = sort.startsWith("-") ? -1 : 1;
  const sorted = wanted.filter((column) => column !== false).find(({ title }) => title === sort.replace(/^-/, ""));
  const keyed = rows.map((row) => ({ row, key: sorted?.value?.(row) }));
  keyed.sort(({ key: a }, { key: b }) =>
    a === undefined || b === undefined
      ? Number(a === undefined) - Number(b === undefined)
      : sign * (Number(a > b) - Number(a < b)),
  );
  const header = (/** @type {Column<Row>} */ column) => {
    const { title, kind = "" } = column;
    const descending = column === sorted ? sign > 0 : kind === "number";
    const control = button(title, () => go(addressWith({ sort: (descending ? "-" : "") + title })), {
      id: `sort-${title.replaceAll(" ", "-")}`,
    });
    const order = sign > 0 ? "ascending" : "descending";
    return element("th", { class: kind, ...(column === sorted && { "aria-sort": order }) }, control);
  };
  return paged(keyed, (page) =>
    table(
      page.map(({ row }) => row),
      wanted,
      header,
    ),
  );
}

/**
 * The page of a list that the address asks for, and links to the others.
 * @template Row
 * @param {readonly Row[]} rows
 * @param {(page: Row[]) => Child} show
 * @param {string} [name] of the setting
 * @returns {Child[]}
 */
export function paged(rows, show, name = "page") {
  const pages = Math.ceil(rows.length / PAGE_LENGTH);
  const page = Math.max(1, Math.min(pages, Math.trunc(Number(setting(name))) || 1));
  /** @type {(title: string, to: number) => HTMLElement} */
  const step = (title, to) =>
    to < 1 || to > pages || to === page
      ? element("a", { id: `${name}-${title}`, class: "chip", "aria-disabled": "true", tabindex: "-1" }, title)
      : element(
          "a",
          { id: `${name}-${title}`, class: "chip", href: addressWith({ page: setting("page"), [name]: to }) },
          title,
        );
  const pager = () =>
    element("div", { class: "pager" }, step("Previous", page - 1), step("Next", page + 1), step("Last", pages), [
      note(`Page ${number(page)} of ${number(pages)}`),
    ]);
  return rows.length === 0
    ? []
    : [show(rows.slice((page - 1) * PAGE_LENGTH, page * PAGE_LENGTH)), pages > 1 && pager()];
}

/**
 * A menu for one setting of the address.
 * @param {string} name
 * @param {string} any the title of no choice
 * @param {[string, string][]} choices each a value and a title
 */
export function menu(name, any, choices) {
  const chosen = setting(name);
  const unknown = chosen && choices.every(([value]) => value !== chosen) ? [[chosen, chosen]] : [];
  const options = [["", any], ...choices, ...unknown].map(([value, title]) => element("option", { value }, title));
  const made = element("select", { id: `filter-${name}`, "aria-label": `Filter by ${name}` }, options);
  made.value = chosen;
  made.onchange = () => go(addressWith({ [name]: made.value }));
  return made;
}

/**
 * A menu of the values that occur, the most frequent first.
 * @param {string} name
 * @param {string} any
 * @param {(string | undefined)[]} values
 */
export function menuOfValues(name, any, values) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const value of values.filter((one) => one !== undefined)) {
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const ordered = [...counts].sort((a, b) => b[1] - a[1]);
  return menu(
    name,
    any,
    ordered.map(([value, found]) => [value, `${value} (${number(found)})`]),
  );
}

/** @param {string} text */
export function matchCount(text) {
  return element("p", { id: "matches", class: "note", role: "status" }, text);
}

/**
 * Says that rows are left out, with the command that prints them all. Nothing if none are.
 * @param {number} missing
 * @param {string} noun
 * @param {string} query with :path in it if a path is given
 * @param {string} [path]
 */
export function leftOut(missing, noun, query, path) {
  const command = sqlCommand(query) + (path === undefined ? "" : ` --param ${shellWord(`path=${path}`)}`);
  return (
    missing > 0 &&
    note(
      `For size, this page leaves out ${count(missing, noun)}. This lists all:`,
      element("code", { class: "query" }, command),
    )
  );
}

/**
 * @param {Model} model
 * @param {string} name of a table
 * @param {string} noun
 * @param {{rows: readonly unknown[], total: number}} shown
 */
export function leftOutOf(model, name, noun, { rows, total }) {
  const query = `SELECT * FROM ${name} WHERE path = :path AND graph_index = ${model.graph_index}`;
  return leftOut(total - rows.length, noun, query, model.path);
}

/**
 * @param {Model} model
 * @param {readonly Finding[]} findings
 */
export function findingList(model, findings) {
  /** @type {(label: string, name: string | undefined) => Child[]} */
  const where = (label, name) =>
    name ? [" ", element("span", { class: "where" }, `${label} `, element("code", {}, name))] : [];
  return element(
    "ul",
    { class: "entries findings" },
    findings.map((finding) => {
      const fate = fateOf(model, finding);
      return element("li", {}, [
        element("p", {}, severityBadge(finding.severity), " ", element("b", {}, finding.rule), [
          ...where("function", finding.function),
          ...where("node", finding.node),
          ...where("op", finding.op),
          fate && element("span", { class: "where fate" }, fate),
        ]),
        element("p", {}, prose(finding.message)),
        finding.remedy && fate !== "gone in the rewrite" && note("Remedy: ", prose(finding.remedy)),
        finding.reason && note(`Waived: ${finding.reason}`),
      ]);
    }),
  );
}
