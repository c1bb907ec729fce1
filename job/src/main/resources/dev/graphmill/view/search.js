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
        const { standIn, op } = graph.facts(node);
        const identity = [graph.functionName(node), graph.nodes[node].name, standIn && op];
        hits.set(JSON.stringify(identity), { graph, node });
      }
    }
  }
  return [...hits.values()];
}

/**
 * The nodes that have every word, those with just that name or op first.
 * @param {Graph[]} graphs
 * @param {string} query
 */
export function searchNodes(graphs, query) {
  const words = searchWords(query);
  const whole = searchable(query.trim());
  /** @type {(hit: Hit) => number} */
  const rank = ({ graph, node }) => {
    const name = searchable(graph.nodes[node].name);
    return name === whole ? 0 : searchable(graph.facts(node).op) === whole ? 1 : name.includes(whole) ? 2 : 3;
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
      return searchable(
        [name, graph.facts(node).op, graph.functionName(node), ...(change?.passes ?? []), ...rules].join(" "),
      );
    });
  searchTexts.set(graph, texts);
  return texts;
}
