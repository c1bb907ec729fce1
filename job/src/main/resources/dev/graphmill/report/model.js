// All that the run knows of one model.

import { addressOf, addressWith, setting } from "../page/address.js";
import { definitions, element, note, prose } from "../page/dom.js";
import { bytes, count, number, percent, times } from "../page/text.js";
import { detailsOf, faults, hasTable, models } from "./data.js";
import { concernsOf, decisionOf, reasonOf, shipsRewrite } from "./decision.js";
import { faultList } from "./errors.js";
import { ruleFilter } from "./findings.js";
import { modelsLeftOut, savedShare } from "./models.js";
import { findingList, leftOutOf, menu, numberColumn, paged, section, table, textColumn } from "./parts.js";
import { shellWord } from "./takeout.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Model } from "./data.js" */

/** @returns {Child[]} */
export function modelView() {
  const path = setting("path");
  const inFile = models.filter((model) => model.path === path).sort((a, b) => a.graph_index - b.graph_index);
  const model = inFile.find(({ graph_index }) => graph_index === Number(setting("graph")));
  if (!model) {
    return [listLink(), section(path, note("This page has no such model."), modelsLeftOut())];
  }
  const errors = faults.filter(
    (fault) =>
      fault.path === path && (fault.unreadable || fault.graph_indices.split(", ").includes(String(model.graph_index))),
  );
  const findings = hasTable("findings") && findingsSection(model);
  // A link from the list of findings has come for these.
  const findingsFirst = Boolean(setting("rule") || setting("severity"));
  return [
    listLink(),
    section(path, inFile.length > 1 && graphLinks(inFile, model), modelFacts(model)),
    errors.length > 0 && section("Failures", faultList(errors)),
    findingsFirst && findings,
    model.status && rewriteSection(model),
    !findingsFirst && findings,
    signatureSection(model),
    element("div", { class: "columns" }, opSection(model), layerSection(model), weightSection(model)),
  ];
}

/** A link that was sent has no list behind it to go back to. */
function listLink() {
  return element("p", {}, element("a", { id: "all-models", href: addressOf({ view: "models" }) }, "\u2190 All models"));
}

/**
 * @param {Model[]} inFile
 * @param {Model} current
 */
function graphLinks(inFile, current) {
  return element(
    "div",
    { class: "filters" },
    inFile.map(({ path, graph_index, tags }) => {
      const href = addressOf({ view: "model", path, graph: graph_index });
      const marked = graph_index === current.graph_index && { "aria-current": "true" };
      return element(
        "a",
        { id: `graph-${graph_index}`, class: "chip", href, ...marked },
        `Graph ${graph_index} ${tags ?? ""}`,
      );
    }),
  );
}

/** @param {Model} model */
function modelFacts(model) {
  /** @type {(value: number | undefined, format: (value: number) => string) => Child} */
  const known = (value, format) => value !== undefined && format(value);
  const isGraph = model.nodes !== undefined;
  const drawn = `graphmill view ${shellWord(model.path)} --to model.html`;
  return definitions([
    ["Format", model.format],
    ["Graph index", isGraph && String(model.graph_index)],
    ["Tags", model.tags],
    ["Serving", model.serving_verdict],
    ["Size", known(model.bytes, bytes)],
    ["Nodes", known(model.nodes, number)],
    ["Functions", known(model.functions, number)],
    ["Constants", known(model.const_bytes, bytes)],
    ["Parameters", known(model.parameters, number)],
    ["Multiply-adds", known(model.multiply_adds, number)],
    ["TensorFlow", model.tensorflow_version],
    ["Keras", model.keras_version],
    ["XLA coverage", known(model.xla, percent)],
    // That command reads a local file, and no entry of an archive.
    ["To draw it", model.path.startsWith("/") && !model.path.includes("!/") && element("code", {}, drawn)],
  ]);
}

/**
 * @param {number | undefined} before
 * @param {number | undefined} after
 * @param {(value: number) => string} format
 */
function beforeAndAfter(before = 0, after = 0, format = number) {
  const share = savedShare(before, after) ?? 0;
  const change = share === 0 ? "" : ` (${percent(Math.abs(share))} ${share > 0 ? "less" : "more"})`;
  return `${format(before)} \u2192 ${format(after)}${change}`;
}

/** @param {Model} model */
function rewriteSection(model) {
  const verification = [
    model.verify_inputs && `inputs: ${model.verify_inputs}`,
    model.max_error && `largest error ${model.max_error}`,
    model.verify_reason ?? (model.verified === "not-run" && "use --verify"),
  ].filter(Boolean);
  const passes = detailsOf(model, "passes").rows.toSorted(
    (a, b) => Math.abs(b.nodes_removed) - Math.abs(a.nodes_removed) || b.changes - a.changes,
  );
  const [declined, notes, benefits] = [
    detailsOf(model, "declined"),
    detailsOf(model, "notes"),
    detailsOf(model, "benefits").rows,
  ];
  const millis = (/** @type {number} */ value) =>
    `${value < 100 ? value.toPrecision(3) : number(Math.round(value))} ms`;
  /** @type {(time: number | undefined, size: number | undefined) => string} */
  const cost = (time, size) => (time === undefined ? bytes(size ?? 0) : millis(time));
  const changed = model.status === "optimized";
  const guessed =
    model.protected_by === "guessed" ? ": a tensor that callers fetch may be gone. Name them with --manifest." : "";
  return section(
    "Rewrite",
    definitions([
      ["Export writes", `${decisionOf(model)} (${reasonOf(model)})`],
      ["Look at", concernsOf(model).join(", ")],
      ["Status", model.status],
      ["Nodes", changed && beforeAndAfter(model.nodes, model.nodes_after)],
      ["Size", changed && beforeAndAfter(model.bytes_before, model.bytes_after, bytes)],
      ["Protected names", changed && model.protected_by + guessed],
      [
        "Verification",
        (changed || model.verified !== "not-run") &&
          prose(model.verified + (verification.length > 0 ? ` (${verification.join("; ")})` : "")),
      ],
      [
        "Measured gain",
        changed && benefits.length === 0 && (hasTable("benefits") ? "not measured" : "not measured (use --measure)"),
      ],
    ]),
    subsection("Measured gain", benefits, (rows) =>
      table(rows, [
        textColumn("Measure", (row) => row.measure + (row.rows === undefined ? "" : ` of ${count(row.rows, "row")}`)),
        textColumn("Inputs", (row) => row.inputs),
        textColumn("Before", (row) => cost(row.millis_before, row.bytes_before), "number"),
        textColumn("After", (row) => cost(row.millis_after, row.bytes_after), "number"),
        numberColumn("Gain", (row) => row.gain, times),
        textColumn("Quartiles", (row) => `${times(row.gain_low)} to ${times(row.gain_high)}`, "number"),
      ]),
    ),
    subsection("What each pass did or declined", passes, (rows) =>
      table(rows, [
        textColumn("Pass", (row) => row.pass, ""),
        numberColumn("Changes", (row) => row.changes || undefined),
        numberColumn("Nodes removed", (row) => (row.nodes_removed > 0 ? row.nodes_removed : undefined)),
        numberColumn("Nodes added", (row) => (row.nodes_removed < 0 ? -row.nodes_removed : undefined)),
        numberColumn("Declined", (row) => row.declined || undefined),
        textColumn("Why", (row) => row.declined_reasons?.replace(/=(\d+)(,?)/g, " ($1)$2 ")),
      ]),
    ),
    folded(`Declined nodes (${number(declined.total)})`, declined.total, [
      table(declined.rows, [
        textColumn("Node", (row) => row.node),
        textColumn("Function", (row) => row.function),
        textColumn("Op", (row) => row.op),
        textColumn("Pass", (row) => row.pass, ""),
        textColumn("Why", (row) => row.reason),
      ]),
      leftOutOf(model, "declined", "node", declined),
    ]),
    notes.rows.filter((row) => row.key === "warning").map((row) => note(prose(`${row.pass} warns: ${row.value}.`))),
    folded(`Notes of the passes (${number(notes.total)})`, notes.total, [
      table(notes.rows, [
        textColumn("Pass", (row) => row.pass, ""),
        textColumn("Function", (row) => row.function),
        textColumn("Node", (row) => row.node),
        textColumn("Note", (row) => `${row.key}: ${row.value}`),
      ]),
      leftOutOf(model, "pass_notes", "note", notes),
    ]),
  );
}

/** @param {Model} model */
function findingsSection(model) {
  const [all, waived, rules] = [
    detailsOf(model, "findings"),
    detailsOf(model, "waived"),
    detailsOf(model, "rules").rows,
  ];
  const [severity, rule] = [setting("severity"), setting("rule")];
  const rows = all.rows.filter(ruleFilter(severity, rule));
  const named = (/** @type {string[]} */ names) =>
    [...new Set(names)].map((name) => /** @type {[string, string]} */ ([name, name]));
  return section(
    `Findings${shipsRewrite(model) ? " in the original" : ""} (${number(all.total)})`,
    (rules.length > 1 || severity || rule) &&
      element("div", { class: "filters" }, [
        menu("severity", "Any severity", named(rules.map((row) => row.severity))),
        menu("rule", "Any rule", named(rules.map((row) => row.rule))),
        (severity || rule) &&
          element("a", { class: "chip", href: addressWith({ severity: "", rule: "" }) }, "Show all"),
      ]),
    rows.length === 0 && all.rows.length === all.total && note("None."),
    paged(rows, (page) => findingList(model, page)),
    leftOutOf(model, "findings", "finding", all),
    folded(`Waived findings (${number(waived.total)})`, waived.total, [
      findingList(model, waived.rows),
      leftOutOf(model, "waived_findings", "finding", waived),
    ]),
  );
}

/** @param {Model} model */
function signatureSection(model) {
  const { rows } = detailsOf(model, "signatures");
  return (
    rows.length > 0 &&
    section(
      `Signatures (${number(new Set(rows.map((row) => row.signature)).size)})`,
      table(rows, [
        textColumn("Signature", (row) => row.signature),
        textColumn("Direction", (row) => row.direction, ""),
        textColumn("Key", (row) => row.key),
        textColumn("Type", (row) => (row.dtype ?? "") + (row.shape ?? "")),
        textColumn("Tensor", (row) => row.tensor),
      ]),
    )
  );
}

/** @param {string} op */
function opLink(op) {
  return element("a", { href: addressOf({ view: "models", op }), title: "The models with this op" }, op);
}

/** @param {Model} model */
function opSection(model) {
  const rows = detailsOf(model, "ops").rows.toSorted(
    (a, b) => Math.max(b.before, b.after) - Math.max(a.before, a.after),
  );
  const rewritten = model.status === "optimized";
  const signed = (/** @type {number} */ change) => (change > 0 ? "+" : "") + number(change);
  return (
    rows.length > 0 &&
    section(
      `Ops (${number(rows.length)})`,
      table(rows, [
        { title: "Op", kind: "text", show: (row) => opLink(row.op) },
        numberColumn(rewritten ? "Before" : "Nodes", (row) => row.before),
        rewritten && numberColumn("After", (row) => row.after),
        rewritten && numberColumn("Change", (row) => row.after - row.before || undefined, signed),
      ]),
    )
  );
}

/** @param {Model} model */
function layerSection(model) {
  const layers = detailsOf(model, "layers");
  const noun = model.format === "tflite" ? "Operators" : "Layers";
  return (
    layers.total > 0 &&
    section(
      `${noun} (${number(layers.total)})`,
      table(detailsOf(model, "layerTypes").rows, [
        { title: "Type", kind: "text", show: (row) => opLink(row.type) },
        numberColumn(noun, (row) => row.layers),
      ]),
      folded("In order", layers.total, [
        table(layers.rows, [
          textColumn("Name", (row) => row.name),
          textColumn("Type", (row) => row.type),
          textColumn("Inside", (row) => row.parent),
        ]),
        leftOutOf(model, "layers", "layer", layers),
      ]),
    )
  );
}

/** @param {Model} model */
function weightSection(model) {
  const [tensors, kinds] = [detailsOf(model, "tensors"), detailsOf(model, "weights").rows];
  const counted = hasTable("tensors") || hasTable("weights");
  return section(
    "Largest weights",
    tensors.rows.length > 0 &&
      table(tensors.rows, [
        textColumn("Name", (row) => (row.name.includes(row.layer) ? row.name : `${row.name} of ${row.layer}`)),
        textColumn("Type", (row) => row.dtype + row.shape),
        numberColumn("Size", (row) => row.bytes, bytes),
      ]),
    leftOutOf(model, "tensors", "smaller weight", tensors),
    subsection("By storage and type", kinds, (rows) =>
      table(rows, [
        textColumn("Kind", (row) => `${row.storage} ${row.dtype}`),
        numberColumn("Tensors", (row) => row.tensors),
        numberColumn("Size", (row) => row.bytes, bytes),
        textColumn("Largest", (row) => `${row.largest} (${bytes(row.largest_bytes)})`),
      ]),
    ),
    tensors.total + kinds.length === 0 &&
      note(counted ? "None." : ["For these, use ", element("code", {}, "--with tensors"), "."]),
  );
}

/**
 * @template Row
 * @param {string} title
 * @param {readonly Row[]} rows
 * @param {(rows: readonly Row[]) => Child} show
 */
function subsection(title, rows, show) {
  return rows.length > 0 ? [element("h3", {}, title), show(rows)] : [];
}

/**
 * @param {string} title
 * @param {number} total nothing is shown for none
 * @param {Child[]} content
 */
function folded(title, total, content) {
  return total > 0 && element("details", {}, element("summary", {}, title), content);
}
