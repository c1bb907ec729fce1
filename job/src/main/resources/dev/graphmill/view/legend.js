import { button, element, note } from "../page/dom.js";
import { number } from "../page/text.js";
import { BACK_EDGE_COLOUR } from "./colours.js";
import { nodesWhere } from "./search.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Colouring } from "./colours.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Hit } from "./search.js" */

const LEGEND_ENTRIES = 40;

/**
 * One entry for each colour, with a count for each graph that is on the screen.
 * @param {Graph[]} graphs
 * @param {Colouring} colouring
 * @param {(title: string, hits: Hit[]) => void} list
 * @returns {Child[]}
 */
export function legendOf(graphs, colouring, list) {
  /** @type {(title: string, colour: string, counts: number[], test: (graph: Graph, node: number) => boolean) => HTMLElement} */
  const entry = (title, colour, counts, test) =>
    button(
      [
        element("span", { class: "swatch", style: `--colour: ${colour}` }),
        `${title} (${counts.map(number).join(" \u2192 ")})`,
      ],
      () => list(title, nodesWhere(graphs, test)),
    );
  const tallies = graphs.map((graph) =>
    d3.rollup(
      graph.nodes.keys(),
      (nodes) => nodes.length,
      (node) => colouring.category(graph, node),
    ),
  );
  const countsOf = (/** @type {string} */ category) => tallies.map((tally) => tally.get(category) ?? 0);
  const categories = d3.sort(
    new Set(tallies.flatMap((tally) => [...tally.keys()].flatMap((category) => category ?? []))),
    (category) => -Math.max(...countsOf(category)),
  );
  /** @type {(graph: Graph, node: number) => boolean} */
  const endsLoop = (graph, node) => graph.readers[node].some((reader) => graph.isBackEdge(node, reader.node));
  const loopEnds = graphs.map((graph) => graph.realNodes.filter((node) => endsLoop(graph, node)).length);
  return [
    ...categories
      .slice(0, LEGEND_ENTRIES)
      .map((category) =>
        entry(
          category,
          colouring.colour(category),
          countsOf(category),
          (graph, node) => colouring.category(graph, node) === category,
        ),
      ),
    categories.length > LEGEND_ENTRIES && note(`and ${number(categories.length - LEGEND_ENTRIES)} smaller ones`),
    categories.length === 0 && note(colouring.none),
    loopEnds.some(Boolean) && entry("back edge", BACK_EDGE_COLOUR, loopEnds, endsLoop),
  ];
}
