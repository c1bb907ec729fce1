// The ways to colour nodes. Each sorts a node into a category, or into none.
import { data } from "./data.js";

/** @import { Graph } from "./graph.js" */
/**
 * @typedef {object} Colouring
 * @property {string} title
 * @property {(graph: Graph, node: number) => string | undefined} category
 * @property {(category: string) => string} colour
 * @property {string} none what the legend says if no node has a category
 */

export const BACK_EDGE_COLOUR = "#c2278f";

/** @type {[string, string, RegExp][]} */
const OP_KINDS = [
  ["input", "#2a9d8f", /^(Placeholder.*|argument|Input(Layer)?)$/],
  ["constant", "#b9c2cc", /^(Host)?Const$/],
  ["variable", "#a0785a", /Variable|VarHandle|VarIsInit|^Assign|Apply/],
  [
    "layer",
    "#2f6fb0",
    /Conv(2D|3D|$)|MatMul|Einsum|LSTM|GRU|RNN|^BiasAdd|Gather|Pool|Dense|Embedding|Attention|CONV|POOL|FULLY_CONNECTED/,
  ],
  ["activation", "#d1603d", /Relu|Sigmoid|^Tanh|Softmax|^Softplus|^Elu|^Selu/],
  ["normalization", "#59a14f", /BatchNorm|^LRN/],
  [
    "control flow",
    "#8e6bbf",
    /^(Ref|Stateless)?(Switch|Merge|Enter|Exit|NextIteration|LoopCond|If|While|Case)$|PartitionedCall/,
  ],
  ["shape", "#d9a521", /Shape|Reshape|Transpose|Slice|Concat|Split|Squeeze|ExpandDims|^Pack|^Unpack|^Pad|^Tile/],
];
const kindOfFacts = data.facts.map(({ op }) => OP_KINDS.find(([, , pattern]) => pattern.test(op))?.[0]);

/**
 * Loop frames have long names that differ somewhere in the middle. Each gets the part that differs.
 * @returns {Map<string | undefined, string>}
 */
function labelLoops() {
  const names = [...new Set(data.facts.flatMap(({ loop }) => loop ?? []))];
  const paths = names.map((name) => name.split("/"));
  const shortest = Math.min(...paths.map((path) => path.length));
  /** @type {(most: number, place: (shared: number) => number) => number} */
  const sharedParts = (most, place) => {
    let shared = 0;
    while (
      paths.length > 1 &&
      shared < most &&
      paths.every((path) => path.at(place(shared)) === paths[0].at(place(shared)))
    ) {
      shared++;
    }
    return shared;
  };
  const front = sharedParts(shortest - 1, (shared) => shared);
  const back = sharedParts(shortest - 1 - front, (shared) => -1 - shared);
  return new Map(paths.map((path, index) => [names[index], path.slice(front, path.length - back).join("/")]));
}

const loopLabels = labelLoops();

/** @param {Record<string, string>} colours */
function fixedColours(colours) {
  return (/** @type {string} */ category) => colours[category];
}

/** Steps round the colour wheel by the golden angle, so that any number of categories differ. */
function endlessColours() {
  /** @type {Map<string, string>} */
  const given = new Map();
  return (/** @type {string} */ category) => {
    const colour = given.get(category) ?? d3.hcl(255 + 137.5 * given.size, 62, 52 + 9 * (given.size % 3)).formatHex();
    given.set(category, colour);
    return colour;
  };
}

/** @type {Colouring[]} */
const OF_CHANGES = [
  {
    title: "Changes",
    category: (graph, node) => graph.nodes[node].change?.kind,
    colour: fixedColours({ removed: "#d23f31", added: "#2e9e53", changed: "#e0a030", moved: "#b9c2cc" }),
    none: "No node differs.",
  },
  {
    title: "Passes",
    category: (graph, node) => graph.nodes[node].change?.passes.at(-1),
    colour: endlessColours(),
    none: "No change is known to come from a pass.",
  },
];

/** @type {Colouring[]} */
export const COLOURINGS = [
  ...(data.sides.length > 1 ? OF_CHANGES : []),
  {
    title: "Kind of op",
    category: (graph, node) => kindOfFacts[graph.nodes[node].facts],
    colour: fixedColours(Object.fromEntries(OP_KINDS.map(([kind, colour]) => [kind, colour]))),
    none: "",
  },
  {
    title: "Loop frames",
    category: (graph, node) => loopLabels.get(graph.facts(node).loop),
    colour: endlessColours(),
    none: "No loop was found.",
  },
  {
    title: "XLA clusters",
    category: (graph, node) => graph.facts(node).cluster,
    colour: endlessColours(),
    none: "No cluster was found. Nodes on a CPU are clustered only with --set xla.cpu=true.",
  },
  {
    title: "Findings",
    category: (graph, node) =>
      ["error", "warning", "info"].find((severity) =>
        graph.findings.get(node)?.some((one) => one.severity === severity),
      ),
    colour: fixedColours({ error: "#d23f31", warning: "#e0a030", info: "#5b8fc4" }),
    none: "No node has a finding.",
  },
  {
    title: "Devices",
    category: (graph, node) => graph.facts(node).device,
    colour: endlessColours(),
    none: "No node asks for a device.",
  },
];

/**
 * How many of the nodes are in each category.
 * @param {Colouring} colouring
 * @param {Graph} graph
 * @param {number[]} nodes
 */
export function tally(colouring, graph, nodes) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const node of nodes) {
    const category = colouring.category(graph, node);
    if (category !== undefined) {
      counts.set(category, (counts.get(category) ?? 0) + 1);
    }
  }
  return counts;
}
