import { addressOf } from "../page/address.js";
import { element, note } from "../page/dom.js";
import { bytes, number, percent, plural } from "../page/text.js";
import { barChart } from "./bars.js";
import { data, faultTotal, hasTable, modelTotal } from "./data.js";
import { findingTotal } from "./findings.js";
import { section } from "./parts.js";
import { shippingSection } from "./shipping.js";

/** @import { Child } from "../page/dom.js" */

/** @returns {Child[]} */
export function overviewView() {
  const skipped = Object.entries(data.skipped).map(([kind, files]) => `${kind} ${number(files)}`);
  /** @type {(table: string, what: string, how: string) => Child} */
  const hint = (table, what, how) => !hasTable(table) && note(`For ${what}, use `, element("code", {}, how), ".");
  return [
    hasTable("rewrites") && shippingSection(),
    element("div", { class: "totals" }, totalCards()),
    element("div", { class: "columns" }, charts()),
    skipped.length > 0 && note(`Files that were skipped: ${skipped.join(", ")}.`),
    hint("rewrites", "savings", "graphmill optimize"),
    hint("findings", "findings", "--with findings"),
    hint("models", "Keras and TFLite models, and the largest weights", "--with models,layers,tensors"),
    hint("cluster_ops", "XLA coverage", "--with cluster_ops"),
  ];
}

function totalCards() {
  const {
    graphs = 0,
    nodes = 0,

    nodes_before,
    nodes_after = 0,
    folder_bytes_before,
    folder_bytes_after = 0,
  } = data.counts;
  /** @type {(value: string, label: string, view?: string) => HTMLElement} */
  const card = (value, label, view) =>
    element(
      view ? "a" : "div",
      { class: "total", ...(view && { href: addressOf({ view }) }) },
      element("b", {}, value),
      label,
    );
  const fewer = nodes_before ? 1 - nodes_after / nodes_before : undefined;
  return [
    card(
      number(modelTotal),
      modelTotal === graphs
        ? plural(graphs, "graph")
        : `${plural(modelTotal, "model")}, ${number(graphs)} of them graphs`,
      "models",
    ),
    card(bytes(data.counts.bytes ?? 0), "of graph files"),
    card(number(nodes), plural(nodes, "node")),
    fewer !== undefined && card(percent(Math.abs(fewer)), fewer < 0 ? "more nodes" : "of nodes removed", "savings"),
    folder_bytes_before
      ? card(bytes(folder_bytes_after), `of whole models, from ${bytes(folder_bytes_before)}`, "savings")
      : null,
    hasTable("findings") && card(number(findingTotal), plural(findingTotal, "finding"), "findings"),
    card(number(faultTotal), `${plural(faultTotal, "failure")} to read or rewrite`, "errors"),
  ];
}

function charts() {
  const { ops, opsAfter, passes, rules, coverage } = data.totals;
  const usersOf = (/** @type {string} */ op) => addressOf({ view: "models", op });
  const tenths = [...Array(10).keys()].map((tenth) => ({
    name: `${10 * tenth} to ${10 * tenth + 10}%`,
    values: { graphs: coverage?.find((row) => row.tenth === tenth)?.graphs ?? 0 },
  }));
  return [
    rules &&
      section(
        "Models with findings, by rule",
        barChart(
          rules.map(({ rule, severity, models }) => ({
            name: rule,
            href: addressOf({ view: "findings", severity, rule }),
            values: { [severity]: models },
          })),
          { error: "error", warning: "warning", info: "info" },
        ),
      ),
    passes &&
      section(
        "Nodes removed and added, by pass",
        barChart(
          passes.map(({ name, removed, added }) => ({
            name,
            values: { ...(removed && { removed }), ...(added && { added }) },
          })),
          { removed: "main", added: "added" },
        ),
      ),
    opsAfter &&
      section(
        "Ops that changed most",
        barChart(
          opsAfter.map(({ name, before, after }) => ({ name, href: usersOf(name), values: { before, after } })),
          { before: "faded", after: "main" },
        ),
      ),
    section(
      "Most used ops",
      barChart(
        ops.map(({ name, nodes }) => ({ name, href: usersOf(name), values: { nodes } })),
        { nodes: "main" },
      ),
    ),
    coverage && section("Graphs by XLA coverage (estimated)", barChart(tenths, { graphs: "main" })),
  ];
}
