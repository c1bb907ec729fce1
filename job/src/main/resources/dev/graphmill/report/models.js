// The two tables of models: what they are, and what the passes saved.
import { element } from "../page/dom.js";
import { bytes, count, number, percent } from "../page/text.js";
import { addressWith, setting } from "./address.js";
import { commonFolder, detailsOf, hasTable, models, modelTotal, shortName } from "./data.js";
import {
  leftOut,
  matchCount,
  menuOfValues,
  modelLink,
  numberColumn,
  section,
  sortedTable,
  textColumn,
} from "./parts.js";
import { matchingModels } from "./search.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Model } from "./data.js" */
/** @import { Column } from "./parts.js" */

/** @type {Column<Model>} */
const NAME_COLUMN = { title: "Model", kind: "name", show: modelLink, value: shortName };

/** @returns {Child[]} */
export function modelsView() {
  const found = matchingModels();
  /** @type {(title: string, severity: string) => Column<Model> | false} */
  const findings = (title, severity) =>
    hasTable("findings") &&
    numberColumn(title, (model) =>
      detailsOf(model, "rules").rows.reduce((sum, row) => sum + (row.severity === severity ? row.findings : 0), 0),
    );
  const list = sortedTable(found, [
    NAME_COLUMN,
    textColumn("Format", (model) => model.format, ""),
    numberColumn("Size", (model) => model.bytes, bytes),
    numberColumn("Nodes", (model) => model.nodes),
    hasTable("models") && numberColumn("Parameters", (model) => model.parameters),
    hasTable("cluster_ops") && numberColumn("XLA", (model) => model.xla, percent),
    findings("Errors", "error"),
    findings("Warnings", "warning"),
  ]);
  return [section("Models", modelFilters(found, models), list, modelsLeftOut())];
}

/** @returns {Child[]} */
export function savingsView() {
  const rewritten = models.filter((model) => model.status);
  const status = setting("status");
  const found = matchingModels().filter((model) => model.status && (!status || model.status === status));
  /** @type {(measure: string) => Column<Model> | false} */
  const gain = (measure) =>
    hasTable("benefits") &&
    numberColumn(
      `Gain at ${measure}`,
      (model) => detailsOf(model, "benefits").rows.find((row) => row.measure === measure)?.gain,
      times,
    );
  const list = sortedTable(
    found,
    [
      NAME_COLUMN,
      textColumn("Status", (model) => model.status, ""),
      rewritten.some((model) => model.verified !== "not-run") && textColumn("Verified", (model) => model.verified, ""),
      numberColumn("Size", (model) => model.bytes_before, bytes),
      numberColumn("Bytes saved", (model) => saved(model.bytes_before, model.bytes_after), bytes),
      numberColumn("% of bytes", (model) => savedShare(model.bytes_before, model.bytes_after), percent),
      numberColumn("Nodes", (model) => model.nodes),
      numberColumn("Nodes saved", (model) => saved(model.nodes, model.nodes_after)),
      numberColumn("% of nodes", (model) => savedShare(model.nodes, model.nodes_after), percent),
      gain("start"),
      gain("step"),
    ],
    "-Bytes saved",
  );
  const statuses = menuOfValues(
    "status",
    "Any status",
    rewritten.map((model) => model.status),
  );
  return [section("Savings", modelFilters(found, rewritten, statuses), list, modelsLeftOut())];
}

/**
 * @param {Model[]} found
 * @param {Model[]} all
 * @param {Child} [more]
 */
function modelFilters(found, all, more) {
  const op = setting("op");
  return element("div", { class: "filters" }, [
    menuOfValues(
      "format",
      "Any format",
      all.map((model) => model.format),
    ),
    more,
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

/** @param {number} gain */
export function times(gain) {
  return `${gain.toFixed(2)}\u00d7`;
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
