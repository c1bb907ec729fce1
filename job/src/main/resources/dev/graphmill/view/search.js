import { searchable, searchWords } from "../page/text.js";

/** @import { Graph } from "./graph.js" */
/** @typedef {{graph: Graph, node: number}} Hit */

/** @type {WeakMap<Graph, string[]>} */
const searchTexts = new WeakMap();

/**
 * The nodes that pass a test. One that is there before and after is listed once, as it is after.
 * @param {Graph[]} graphs
 * @param {(graph: Graph, node: number) => boolean} test
 * @returns {Hit[]}
 */
export function nodesWhere(graphs, test) {
  if (graphs.length === 1) {
    const [graph] = graphs;
    return [...graph.nodes.keys()].filter((node) => test(graph, node)).map((node) => ({ graph, node }));
  }
  /** @type {Map<string, Hit>} */
  const hits = new Map();
  for (const graph of graphs) {
    for (const node of graph.nodes.keys()) {
      if (test(graph, node)) {
        hits.set(graph.identity(node), { graph, node });
      }
    }
  }
  return [...hits.values()];
}

/**
 * The nodes that have every word, the best matches of the name first. A name may be
 * typed as an edge or a tensor spells it, as in ^name or name:0.
 * @param {Graph[]} graphs
 * @param {string} query
 */
export function searchNodes(graphs, query) {
  const words = searchWords(query).map((word) => word.replace(/^\^(?=.)|(?<=.):\d+$/g, ""));
  const whole = words.join(" ");
  /** @type {(hit: Hit) => number} */
  const rank = ({ graph, node }) => {
    const name = searchable(graph.nodes[node].name);
    const { op, cluster } = graph.facts(node);
    const best = [
      name === whole,
      name.endsWith(`/${whole}`),
      name.endsWith(whole),
      searchable(op) === whole || cluster === whole,
      name.includes(whole),
      true,
    ];
    return best.indexOf(true);
  };
  return d3.sort(
    nodesWhere(graphs, (graph, node) => words.every((word) => textsOf(graph)[node].includes(word))),
    rank,
  );
}

/** @param {Graph} graph */
function textsOf(graph) {
  const texts =
    searchTexts.get(graph) ??
    graph.nodes.map(({ name, change }, node) => {
      const rules = graph.findings.get(node)?.map(({ rule }) => rule) ?? [];
      const { op, cluster, loop, device } = graph.facts(node);
      const passes = [change?.mover, ...(change?.passes ?? [])];
      return searchable([name, op, cluster, loop, device, graph.functionName(node), ...passes, ...rules].join(" "));
    });
  searchTexts.set(graph, texts);
  return texts;
}
