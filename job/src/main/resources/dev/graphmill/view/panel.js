// What the side panel shows: the whole graph, a list of nodes, a box or a node.
import { button, definitions, element, note, prose, severityBadge } from "../page/dom.js";
import { count, number } from "../page/text.js";
import { data } from "./data.js";
import { CONTROL_PORT } from "./graph.js";
import { nodesWhere } from "./search.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Change, Finding, NodeName, Signature } from "./data.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Item } from "./items.js" */
/** @import { Hit } from "./search.js" */
/**
 * @typedef {object} Actions
 * @property {(hit: Hit) => void} reveal
 * @property {(title: string, hits: Hit[]) => void} list
 */

const ROWS_AT_ONCE = 50;

/**
 * @param {Graph[]} graphs
 * @param {Actions} actions
 * @returns {Child[]}
 */
export function overviewPanel(graphs, actions) {
  const notes = new Set([...data.notes, ...graphs.flatMap((graph) => graph.drawing.notes)]);
  const sizeOf = (/** @type {Graph} */ graph) =>
    `${count(graph.realNodes.length, "node")}, ${count(graph.functions.length, "function")}`;
  return [
    panelHeading("Overview"),
    ...signatureLists(graphs.at(-1) ?? graphs[0], actions),
    element("h3", {}, "Model"),
    definitions([
      ...graphs.map(
        (graph) =>
          /** @type {[string, Child[]]} */ ([graph.side || "Model", [graph.path, element("small", {}, sizeOf(graph))]]),
      ),
      ["Tags", graphs[0].drawing.tags.join(", ")],
    ]),
    ...[...notes].map((text) => note(prose(text))),
    ...changesByPass(graphs, actions),
    ...listSection("Variables that differ", data.variables, ({ name, kind, detail }) => [
      name,
      element("small", {}, kind === "weights" ? detail : kind),
    ]),
    ...graphs.flatMap((graph) =>
      listSection(`Findings ${graph.side}`, graph.drawing.findings, (finding) => [
        ...describeFinding(finding),
        finding.node !== undefined && jumpTo({ graph, node: finding.node }, actions.reveal),
        finding.node !== undefined && element("small", {}, graph.functionName(finding.node)),
      ]),
    ),
    element("h3", {}, "Reading the graph"),
    note(
      "Click a box with a + to open it. Drag to pan, and scroll or pinch to zoom. A dashed line is a control edge. ",
      "One line may stand for many edges, and a crowded box leaves out those of its busiest members: ",
      "choose a node or a box to see all of its edges.",
    ),
  ];
}

/**
 * What callers feed and fetch.
 * @param {Graph} graph
 * @param {Actions} actions
 */
function signatureLists(graph, actions) {
  /** @type {(signature: Signature) => Child[]} */
  const list = ({ name, guessed, endpoints }) =>
    listSection(guessed ? `${name} (guessed)` : name, endpoints, ({ direction, key, tensor, type, node }) => [
      `${direction} `,
      node === undefined ? key : button(key, () => actions.reveal({ graph, node }), { class: "jump" }),
      element("small", {}, [type, tensor !== key && tensor].filter(Boolean).join(" \u00b7 ")),
    ]);
  return graph.drawing.signatures.flatMap(list);
}

/** @param {Change} change */
function describeChange({ kind, passes }) {
  const verb = { removed: "removed", added: passes.length > 0 ? "made" : "added", changed: "changed", moved: "moved" }[
    kind
  ];
  return passes.length > 0 ? `${verb} by ${passes.join(", ")}` : verb;
}

/**
 * @param {Graph[]} graphs
 * @param {Actions} actions
 */
function changesByPass(graphs, actions) {
  /** @type {Map<string, Hit[]>} */
  const groups = new Map();
  for (const hit of nodesWhere(graphs, (graph, node) => graph.nodes[node].change !== undefined)) {
    const { kind, passes, mover } = /** @type {Change} */ (hit.graph.nodes[hit.node].change);
    const titles = (passes.length > 0 ? passes.map((one) => [one]) : [[]]).map((pass) =>
      describeChange({ kind, passes: pass }),
    );
    for (const title of mover ? [...titles, `moved by ${mover}, and changed`] : titles) {
      const hits = groups.get(title) ?? [];
      hits.push(hit);
      groups.set(title, hits);
    }
  }
  const ordered = d3.sort(
    groups,
    ([title]) => /^(changed|moved)/.test(title),
    ([, hits]) => -hits.length,
  );
  return listSection("Changes", ordered, ([title, hits]) => [
    button(`${number(hits.length)} ${title}`, () => actions.list(`Nodes ${title}`, hits), { class: "jump" }),
  ]);
}

/**
 * @param {string} title
 * @param {Hit[]} hits
 * @param {Actions} actions
 * @returns {Child[]}
 */
export function listPanel(title, hits, actions) {
  const rows = listSection(count(hits.length, "node"), hits, (hit) => {
    const { change } = hit.graph.nodes[hit.node];
    const about = [hit.graph.facts(hit.node).op, hit.graph.functionName(hit.node), change && describeChange(change)];
    return [jumpTo(hit, actions.reveal), element("small", {}, about.filter(Boolean).join(" \u00b7 "))];
  });
  return [panelHeading(title), ...(hits.length > 0 ? rows : [note("No node matches.")])];
}

/**
 * @param {Item} item
 * @param {Actions} actions
 * @returns {Child[]}
 */
export function boxPanel(item, actions) {
  const { graph } = item;
  const byOp = d3.sort(
    d3.group(item.nodes(), (node) => graph.facts(node).op),
    ([, nodes]) => -nodes.length,
  );
  const callers = graph.callersOf(item.box);
  return [
    panelHeading(item.label),
    note(
      `${item.kind === "part" ? "A part of a scope that is too full to draw at once" : `A ${item.kind}`}, with ${count(item.nodes().length, "node")}.`,
    ),
    ...listSection("Called by", callers, (node) => [jumpTo({ graph, node }, actions.reveal)]),
    ...listSection("Ops", byOp, ([op, nodes]) => [
      button(
        `${number(nodes.length)} ${op}`,
        () =>
          actions.list(
            `${op} in ${item.label}`,
            nodes.map((node) => ({ graph, node })),
          ),
        {
          class: "jump",
        },
      ),
    ]),
  ];
}

/**
 * @param {Item} item
 * @param {(hit: Hit) => void} follow shows a neighbour
 * @param {Graph[]} graphs
 * @param {Actions} actions
 * @returns {Child[]}
 */
export function nodePanel(item, follow, graphs, actions) {
  const { graph, node, calls } = item;
  const { name, change, declines = [] } = graph.nodes[node];
  const other = graphs.find((one) => one !== graph);
  /** @type {(named: NodeName | undefined) => Child} */
  const onOtherSide = (named) => {
    const found = named && other ? other.find(named) : -1;
    return other && found >= 0 && jumpTo({ graph: other, node: found }, actions.reveal);
  };
  const facts = graph.facts(node);
  /** @type {(producer: number, port: number) => string} */
  const tensor = (producer, port) =>
    port === CONTROL_PORT
      ? "control edge"
      : `${port > 0 && port < 2 ** 30 ? `output ${port}, ` : ""}${graph.facts(producer).outputs[port] ?? ""}`;
  return [
    breadcrumb(item, actions),
    panelHeading(name),
    definitions([
      ["Op", facts.op],
      ["Version", graph.side],
      [
        "Change",
        change && [
          element("b", {}, describeChange(change)),
          change.mover && element("small", {}, `moved by ${change.mover}`),
          change.detail && element("small", {}, change.detail),
        ],
      ],
      [graph.side === "Before" ? "Became" : "Came from", onOtherSide(change?.twin)],
      ["Replaced by", onOtherSide(change?.replacement)],
      ["Function", graph.functionName(node)],
      ["Calls", calls.map((box) => graph.boxes[box].label).join(", ")],
      ["Device", facts.device],
      ["Loop frame", facts.loop],
      ["XLA cluster", facts.cluster ?? (facts.blocker && `none (${facts.blocker})`)],
    ]),
    ...listSection("Left alone by", declines, ({ pass, reason, meaning }) => [
      element("b", {}, pass),
      `: ${reason}`,
      meaning && element("small", {}, prose(meaning)),
    ]),
    ...callerLinks(graph, node, actions),
    ...listSection("Findings", graph.findings.get(node) ?? [], describeFinding),
    ...listSection("Outputs", [...facts.outputs.entries()], ([port, type]) => [`${port}: `, element("code", {}, type)]),
    facts.attrs.length > 0 && element("h3", {}, "Attributes"),
    definitions(facts.attrs.map(([key, value]) => [key, element("code", {}, value)])),
    ...listSection("Inputs", graph.inputs(node), (input) => [
      jumpTo({ graph, node: input.node }, follow),
      element("small", {}, tensor(input.node, input.port), graph.isBackEdge(input.node, node) && ", back edge"),
    ]),
    ...listSection("Read by", graph.readers[node], (reader) => [
      jumpTo({ graph, node: reader.node }, follow),
      element("small", {}, tensor(node, reader.port)),
    ]),
  ];
}

/**
 * The calls that lead from the top level to an item's function.
 * @param {Item} item
 * @param {Actions} actions
 */
function breadcrumb(item, actions) {
  const calls = item
    .ancestors()
    .filter((outer) => outer.node >= 0)
    .reverse();
  const steps = calls.flatMap(({ graph, node }) => [" \u203a ", jumpTo({ graph, node }, actions.reveal)]);
  return (
    calls.length > 0 && element("nav", { class: "note", "aria-label": "Calls that lead here" }, "Top level", steps)
  );
}

/**
 * For an argument, what each caller passes. For a result, what reads it after each call.
 * @param {Graph} graph
 * @param {number} node
 * @param {Actions} actions
 */
function callerLinks(graph, node, actions) {
  const { slot } = graph.nodes[node];
  if (slot === undefined) {
    return [];
  }
  const isArgument = graph.facts(node).op === "argument";
  const links = graph.callersOf(graph.boxesAround(node)[0]).flatMap((call) => {
    // The first input of a conditional picks its branch.
    const first = Number(/^(Stateless)?(If|Case)$/.test(graph.facts(call).op));
    const ends = isArgument
      ? graph.inputs(call).slice(first + slot, first + slot + 1)
      : graph.readers[call].filter(({ port }) => port === slot);
    return ends.length > 0 ? ends.map((end) => ({ call, end: end.node })) : [{ call, end: call }];
  });
  return listSection(isArgument ? "Passed from" : "Returned to", links, ({ call, end }) => [
    jumpTo({ graph, node: end }, actions.reveal),
    end !== call && element("small", {}, `through ${graph.nodes[call].name}`),
  ]);
}

/** @param {string} text */
function panelHeading(text) {
  return element("h2", { tabindex: "-1" }, text);
}

/**
 * @param {Finding} finding
 * @returns {Child[]}
 */
function describeFinding({ severity, rule, message, remedy }) {
  return [severityBadge(severity), " ", element("b", {}, rule), element("p", {}, prose(message)), note(prose(remedy))];
}

/**
 * @param {Hit} hit
 * @param {(hit: Hit) => void} action
 */
function jumpTo(hit, action) {
  return button(hit.graph.nodes[hit.node].name || '""', () => action(hit), { class: "jump" });
}

/**
 * A list under a heading, a few rows at a time. Nothing if it is empty.
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {(row: Row) => Child[]} describe
 * @returns {Child[]}
 */
function listSection(title, rows, describe) {
  const list = element("ul", {});
  const extend = () => {
    const shown = list.childElementCount;
    for (const row of rows.slice(shown, Math.max(ROWS_AT_ONCE, 4 * shown))) {
      list.append(element("li", {}, describe(row)));
    }
    more.textContent = `Show more of the other ${number(rows.length - list.childElementCount)}`;
    more.hidden = list.childElementCount === rows.length;
  };
  const more = button("", extend);
  extend();
  return rows.length === 0 ? [] : [element("h3", {}, title), list, more];
}
