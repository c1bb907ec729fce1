// What is drawn: a tree of nodes and boxes. A function is drawn inside each call of it that a reader
// opens, so the tree has no end, and an item's members are made when they are first asked for.
import { data } from "./data.js";

/** @import { Layout, Link } from "./data.js" */
/** @import { Graph } from "./graph.js" */
/** @typedef {{items: Item[], layout: Layout, links: Link[]}} Contents */

const FUNCTION_WIDTH = 280;
const GRID_GAP = 24;

/** Calls nested deeper than this are shown in the library. */
const DEEPEST_CALL = 12;

export class Item {
  /** The same before and after, so that both open together. */
  key = "";

  /**
   * @param {Graph} graph
   * @param {Item | null} parent
   * @param {string} kind "node", "library", "root", or the kind of its box
   * @param {number} index of its node or its box
   */
  constructor(graph, parent, kind, index = -1) {
    this.graph = graph;
    this.parent = parent;
    this.kind = kind;
    this.node = kind === "node" ? index : -1;
    this.box = kind === "node" ? -1 : index;
    const node = graph.nodes[this.node];
    this.label = node ? (node.label ?? node.name) : (graph.boxes[this.box]?.label ?? "Functions");
    this.calls = node?.calls ?? [];
    this.key = `${parent?.key ?? ""}\n${kind} ${this.label}`;
    this.opens = kind !== "node" || this.calls.length > 0;
    /** Always open, and drawn without a frame. */
    this.bare = kind === "root" || kind === "graph";
    /** @type {Contents | undefined} */
    this.known = undefined;
  }

  /** @returns {Contents} */
  contents() {
    this.known ??= this.makeContents();
    return this.known;
  }

  /** @returns {Contents} */
  makeContents() {
    const { graph } = this;
    if (this.kind === "root") {
      const library = graph.functions.length > 0 ? [new Item(graph, this, "library")] : [];
      return grid([...library, new Item(graph, this, "graph", 0)], 1, 160);
    }
    if (this.kind === "library" || this.calls.length > 1) {
      const functions = this.kind === "library" ? graph.functions : this.calls;
      const items = functions.map((box) => new Item(graph, this, "function", box));
      return grid(items, Math.max(2, Math.round(Math.sqrt(items.length / 4))), FUNCTION_WIDTH);
    }
    const box = graph.boxes[this.kind === "node" ? this.calls[0] : this.box];
    return {
      items: box.members.map((member) =>
        member < 0 ? new Item(graph, this, graph.boxes[~member].kind, ~member) : new Item(graph, this, "node", member),
      ),
      layout: data.layouts[box.layout],
      links: box.links,
    };
  }

  /** The file's nodes that it stands for. */
  nodes() {
    if (this.kind === "node") {
      return [this.node];
    }
    return (this.box < 0 ? this.graph.functions : [this.box]).flatMap((box) => this.graph.nodesIn(box));
  }

  /**
   * The item whose members are the outermost of this one's function, or of the top level.
   * @returns {Item}
   */
  body() {
    const outer = this.parent ?? this;
    return outer.kind === "scope" || outer.kind === "part" ? outer.body() : outer;
  }

  /**
   * Asked of a body: the item of one of its nodes.
   * @param {number} node
   */
  find(node) {
    /** @type {Item} */
    let around = this;
    for (const box of this.graph.boxesAround(node).slice(1)) {
      around = around.member((item) => item.box === box);
    }
    return around.member((item) => item.node === node);
  }

  /**
   * Asked of the root: the item of any node, inside the nearest call of its function.
   * @param {number} node
   * @param {number} depth
   * @returns {Item}
   */
  locate(node, depth = 0) {
    const [body] = this.graph.boxesAround(node);
    const caller = this.graph.callers.get(body);
    const isBody = (/** @type {Item} */ item) => item.box === body;
    if (body === 0) {
      return this.member(isBody).find(node);
    }
    const around =
      caller === undefined || depth === DEEPEST_CALL
        ? this.member((item) => item.kind === "library")
        : this.locate(caller, depth + 1);
    return (around.calls.length === 1 ? around : around.member(isBody)).find(node);
  }

  /** @param {(item: Item) => boolean} isWanted */
  member(isWanted) {
    const found = this.contents().items.find(isWanted);
    if (!found) {
      throw new Error(`${this.label} lacks a member that the data promises.`);
    }
    return found;
  }

  /**
   * The items around it, innermost first.
   * @returns {Item[]}
   */
  ancestors() {
    return this.parent ? [this.parent, ...this.parent.ancestors()] : [];
  }
}

/**
 * For items with no edges between them.
 * @param {Item[]} items
 * @param {number} columns
 * @param {number} width
 * @returns {Contents}
 */
function grid(items, columns, width) {
  const across = width + GRID_GAP;
  const down = data.memberHeight + GRID_GAP;
  return {
    items,
    links: [],
    layout: {
      width: Math.min(columns, items.length) * across - GRID_GAP,
      height: Math.ceil(items.length / columns) * down - GRID_GAP,
      places: items.map((_, index) => [(index % columns) * across, Math.floor(index / columns) * down, width]),
      routes: [],
    },
  };
}
