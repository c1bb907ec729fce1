import { data } from "./data.js";

/** @import { Drawing, Finding } from "./data.js" */

export const CONTROL_PORT = -1;

/** One drawing, with the look-ups that its data leaves out. A node or a box is an index. */
export class Graph {
  /**
   * @param {Drawing} drawing
   * @param {string} side "Before", "After", or empty if there is only one
   * @param {string} path
   */
  constructor(drawing, side, path) {
    this.side = side;
    this.path = path;
    this.drawing = drawing;
    this.nodes = drawing.nodes;
    this.boxes = drawing.boxes;
    this.boxOfNode = new Int32Array(this.nodes.length);
    this.outerBox = new Int32Array(this.boxes.length).fill(-1);
    this.boxes.forEach(({ members }, box) => {
      for (const member of members) {
        (member < 0 ? this.outerBox : this.boxOfNode)[member < 0 ? ~member : member] = box;
      }
    });
    this.functions = [...this.boxes.keys()].filter((box) => this.boxes[box].kind === "function");
    /** The nodes of the file, without stand-ins. */
    this.realNodes = [...this.nodes.keys()].filter((node) => !this.facts(node).standIn);
    /** @type {{node: number, port: number}[][]} */
    this.readers = this.nodes.map(() => []);
    for (const node of this.nodes.keys()) {
      for (const input of this.inputs(node)) {
        this.readers[input.node].push({ node, port: input.port });
      }
    }
    /** @type {Map<number | undefined, Finding[]>} */
    this.findings = new Map();
    for (const finding of drawing.findings) {
      const atNode = this.findings.get(finding.node) ?? [];
      atNode.push(finding);
      this.findings.set(finding.node, atNode);
    }
    this.callers = this.nearestCallers();
    /** @type {Map<number, number[]>} */
    this.knownContents = new Map();
  }

  /** @param {number} node */
  facts(node) {
    return data.facts[this.nodes[node].facts];
  }

  /** @param {number} node */
  inputs(node) {
    const flat = this.nodes[node].inputs;
    return Array.from({ length: flat.length / 2 }, (_, slot) => ({ node: flat[2 * slot], port: flat[2 * slot + 1] }));
  }

  /**
   * @param {number} producer
   * @param {number} consumer
   */
  isBackEdge(producer, consumer) {
    return /^(Ref)?NextIteration$/.test(this.facts(producer).op) && /^(Ref)?Merge$/.test(this.facts(consumer).op);
  }

  /**
   * The boxes around a node, from its function or the top level inwards.
   * @param {number} node
   */
  boxesAround(node) {
    const boxes = [];
    for (let box = this.boxOfNode[node]; box >= 0; box = this.outerBox[box]) {
      boxes.unshift(box);
    }
    return boxes;
  }

  /**
   * Empty at the top level.
   * @param {number} node
   */
  functionName(node) {
    return this.boxes[this.boxesAround(node)[0]].label;
  }

  /**
   * The file's nodes in a box, at any depth, but not those of the functions that they call.
   * @param {number} box
   * @returns {number[]}
   */
  nodesIn(box) {
    const nodes =
      this.knownContents.get(box) ??
      this.boxes[box].members.flatMap((member) =>
        member < 0 ? this.nodesIn(~member) : this.facts(member).standIn ? [] : [member],
      );
    this.knownContents.set(box, nodes);
    return nodes;
  }

  /**
   * This graph's node with the name that a node has in another; -1 if there is none.
   * @param {Graph} other
   * @param {number} node
   */
  twinOf(other, node) {
    return this.nodes.findIndex(
      ({ name }, index) =>
        name === other.nodes[node].name &&
        this.facts(index).standIn === other.facts(node).standIn &&
        this.functionName(index) === other.functionName(node),
    );
  }

  /** For each function that the top level leads to, the call that is fewest calls away from it. */
  nearestCallers() {
    /** @type {Map<number, number>} */
    const callers = new Map();
    /** @type {(box: number) => number[]} */
    const calls = (box) =>
      this.boxes[box].members.flatMap((member) =>
        member < 0 ? calls(~member) : this.nodes[member].calls ? [member] : [],
      );
    const waiting = [0];
    for (const body of waiting) {
      for (const node of calls(body)) {
        for (const callee of this.nodes[node].calls ?? []) {
          if (!callers.has(callee)) {
            callers.set(callee, node);
            waiting.push(callee);
          }
        }
      }
    }
    return callers;
  }
}
