// The two tables of models: what they are, and what `export` will write for them.
import { addressWith, setting } from "../page/address.js";
import { element } from "../page/dom.js";
import { bytes, count, number, percent, times } from "../page/text.js";
import { commonFolder, hasTable, models, modelTotal, shortName } from "./data.js";
import {
  CONCERNS,
  concernsOf,
  DECISIONS,
  decisionOf,
  findingCount,
  gainChoices,
  MEASURES,
  reasonOf,
} from "./decision.js";
import {
  leftOut,
  matchCount,
  menu,
  menuOfValues,
  modelLink,
  numberColumn,
  section,
  sortedTable,
  textColumn,
} from "./parts.js";
import { matchingModels } from "./search.js";
import { allOf, amongPaths, exportCommand, sqlCommand, sqlText, takeOut } from "./takeout.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Model } from "./data.js" */
/** @import { Choice } from "./decision.js" */
/** @import { Column } from "./parts.js" */

/** @typedef {{name: string, any: string, choices: Record<string, Choice>}} Filter */

/** @type {Column<Model>} */
const NAME_COLUMN = { title: "Model", kind: "name", show: modelLink, value: shortName };

/** @returns {Child[]} */
export function modelsView() {
  const found = matchingModels();
  /** @type {(title: string, severity: string) => Column<Model> | false} */
  const findings = (title, severity) =>
    hasTable("findings") && numberColumn(title, (model) => findingCount(model, severity));
  const columns = [
    NAME_COLUMN,
    textColumn("Format", (/** @type {Model} */ model) => model.format, ""),
    numberColumn("Size", (/** @type {Model} */ model) => model.bytes, bytes),
    numberColumn("Nodes", (/** @type {Model} */ model) => model.nodes),
    hasTable("models") && numberColumn("Parameters", (/** @type {Model} */ model) => model.parameters),
    hasTable("cluster_ops") && numberColumn("XLA", (/** @type {Model} */ model) => model.xla, percent),
    models.some((model) => model.serving_verdict) &&
      textColumn("Serving", (/** @type {Model} */ model) => model.serving_verdict, ""),
    findings("Error findings", "error"),
    findings("Warnings", "warning"),
  ];
  // As in the page, a file with several graphs has a row for each.
  const table = hasTable("models") ? "models LEFT JOIN (SELECT path, graph_index FROM graphs) USING (path)" : "graphs";
  const commands = () => {
    const conditions = [...(hasTable("models") ? ["format != 'unread'"] : []), ...searchConditions(found)];
    return [sqlCommand(`SELECT * FROM ${table} WHERE ${allOf(conditions)}`)];
  };
  return [
    section(
      "Models",
      modelFilters(found, models),
      sortedTable(found, columns),
      takeOutModels(found, columns, commands),
      modelsLeftOut(),
    ),
  ];
}

/** @returns {Child[]} */
export function savingsView() {
  const rewritten = models.filter((model) => model.status);
  const filters = rewriteFilters(rewritten);
  const chosen = filters.flatMap(({ name, choices }) =>
    Object.hasOwn(choices, setting(name)) ? [choices[setting(name)]] : [],
  );
  const searched = matchingModels().filter((model) => model.status);
  const found = searched.filter((model) => chosen.every(({ holds }) => holds(model)));
  /** @type {(Column<Model> | false)[]} */
  const columns = [
    NAME_COLUMN,
    textColumn("Export writes", decisionOf),
    textColumn("Why", reasonOf),
    textColumn("Look at", (model) => concernsOf(model).join(", ") || undefined),
    ...MEASURES.map(({ title, gain }) => hasTable("benefits") && numberColumn(`${title} gain`, gain, times)),
    numberColumn("Size", (model) => model.bytes_before, bytes),
    numberColumn("Bytes saved", (model) => saved(model.bytes_before, model.bytes_after), bytes),
    numberColumn("% of bytes", (model) => savedShare(model.bytes_before, model.bytes_after), percent),
    numberColumn("Nodes saved", (model) => saved(model.nodes, model.nodes_after)),
    numberColumn("% of nodes", (model) => savedShare(model.nodes, model.nodes_after), percent),
  ];
  const menus = filters.map(({ name, any, choices }) =>
    menu(
      name,
      any,
      Object.entries(choices).map(([value, { title, holds }]) => [
        value,
        `${title} (${number(rewritten.filter(holds).length)})`,
      ]),
    ),
  );
  const commands = () => {
    const condition = allOf([...chosen.map(({ sql }) => sql), ...searchConditions(found)]);
    const query = `SELECT * FROM graphs JOIN rewrites USING (path, graph_index) WHERE ${condition}`;
    return [sqlCommand(query), ...(hasTable("optimized") ? [exportCommand(condition)] : [])];
  };
  return [
    section(
      "Rewrites",
      modelFilters(found, rewritten, menus),
      sortedTable(found, columns, "-Bytes saved"),
      takeOutModels(found, columns, commands),
      modelsLeftOut(),
    ),
  ];
}

/**
 * @param {Model[]} rewritten
 * @returns {Filter[]}
 */
function rewriteFilters(rewritten) {
  const statuses = [...new Set(rewritten.map((model) => model.status ?? ""))].map((status) => [
    status,
    {
      title: status,
      holds: (/** @type {Model} */ model) => model.status === status,
      sql: `status = ${sqlText(status)}`,
    },
  ]);
  return [
    { name: "decision", any: "Whatever export writes", choices: DECISIONS },
    { name: "concern", any: "Any concern", choices: CONCERNS },
    { name: "status", any: "Any status", choices: Object.fromEntries(statuses) },
    ...(hasTable("benefits") ? MEASURES : []).map((one) => ({
      name: one.measure,
      any: `${one.title}: any`,
      choices: gainChoices(one),
    })),
  ];
}

/**
 * A search looks at many tables, so the command names the files that it found.
 * @param {Model[]} found
 */
function searchConditions(found) {
  const format = setting("format");
  return setting("q").trim() || setting("op") ? [amongPaths(found)] : format ? [`format = ${sqlText(format)}`] : [];
}

/**
 * @param {Model[]} found
 * @param {(Column<Model> | false)[]} columns
 * @param {() => string[]} commands
 */
function takeOutModels(found, columns, commands) {
  const others = columns.slice(1).filter((column) => column !== false);
  const cells = (/** @type {Model} */ model) => ({
    Path: model.path,
    Graph: model.graph_index,
    ...Object.fromEntries(others.map(({ title, value }) => [title.replace("%", "Share"), value?.(model)])),
  });
  return takeOut("model", found.length, () => found.map(cells), commands);
}

/**
 * @param {Model[]} found
 * @param {Model[]} all
 * @param {Child[]} [more]
 */
function modelFilters(found, all, more = []) {
  const op = setting("op");
  return element("div", { class: "filters" }, [
    ...more,
    menuOfValues(
      "format",
      "Any format",
      all.map((model) => model.format),
    ),
    op &&
      element("a", { class: "chip", href: addressWith({ op: "" }), title: "Remove this filter" }, `\u00d7 With ${op}`),
    matchCount(`${number(found.length)} of ${count(all.length, "model")}${commonFolder && ` under ${commonFolder}`}`),
  ]);
}

/** The page keeps those with errors or warnings, and then the largest. */
export function modelsLeftOut() {
  const query = hasTable("models") ? "SELECT * FROM models LEFT JOIN graphs USING (path)" : "SELECT * FROM graphs";
  return leftOut(modelTotal - models.length, "model", query);
}

/**
 * @param {number | undefined} before
 * @param {number | undefined} after
 */
function saved(before, after) {
  return before === undefined || after === undefined ? undefined : before - after;
}

/**
 * @param {number | undefined} before
 * @param {number | undefined} after
 */
export function savedShare(before, after) {
  return before && after !== undefined ? (before - after) / before : undefined;
}
