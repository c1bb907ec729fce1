// Turns arranged items into SVG.
import { count } from "../page/text.js";
import { HEADER_HEIGHT } from "./arrange.js";
import { tally } from "./colours.js";

/** @import { Placed, Rectangle, Route } from "./arrange.js" */
/** @import { Colouring } from "./colours.js" */
/** @import { Item } from "./items.js" */
/**
 * @typedef {Rectangle & {handle: SVGElement, lines: Map<Painted | undefined, SVGElement>}} Painted
 *   Its position is within the whole drawing. Its lines lead to other members of its box.
 */

const BEND_HEIGHT = 17;
const MOST_INNER_ENDS = 4;
const MOST_STRIPES = 24;
const textRuler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
textRuler.font = "600 12px system-ui, sans-serif";

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
export function addShape(parent, tag, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, String(value));
  }
  made.textContent = text ?? "";
  parent.append(made);
  return made;
}

/**
 * Where an item is, or the closed box that hides it.
 * @param {Map<Item, Painted>} painted
 * @param {Item} item
 */
export function nearestPainted(painted, item) {
  return [item, ...item.ancestors()].map((one) => painted.get(one)).find(Boolean);
}

/**
 * A path from the bottom of one area to the top of another.
 * @param {Rectangle} from
 * @param {Rectangle} to
 */
export function curveBetween(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width / 2, from.y + from.height, to.x + to.width / 2, to.y];
  const pull = Math.min(200, Math.max(16, Math.abs(y2 - y1) / 2));
  return `M${x1},${y1}C${x1},${y1 + pull} ${x2},${y2 - pull} ${x2},${y2}`;
}

export class Painter {
  /**
   * @param {Element} layer
   * @param {Colouring} colouring
   */
  constructor(layer, colouring) {
    this.layer = layer;
    this.colouring = colouring;
    /** @type {Map<Item, Painted>} */
    this.painted = new Map();
  }

  /**
   * @param {Placed} placed
   * @param {number} left of the box around it
   * @param {number} top
   */
  paint(placed, left, top) {
    const { item, width, height, members } = placed;
    const [x, y] = [left + placed.x, top + placed.y];
    if (!item.bare) {
      if (members) {
        addShape(this.layer, "rect", { class: "frame", x, y, width, height, rx: 8 });
      }
      this.painted.set(item, { x, y, width, height, handle: this.paintHandle(placed, x, y), lines: new Map() });
    }
    if (members) {
      const lines = addShape(this.layer, "g", { transform: `translate(${x} ${y})` });
      const innerLines = addShape(this.layer, "g", {});
      for (const member of members) {
        this.paint(member, x, y);
      }
      for (const route of placed.routes) {
        const [from, to] = [route.link.from, route.link.to].map((end) => this.painted.get(members[end].item));
        from?.lines.set(to, paintRoute(lines, route, members));
        this.continueRoute(innerLines, route, members, x, y);
      }
    }
  }

  /**
   * Carries a route on from the frame of an open scope to its ends inside, if they are few.
   * @param {SVGElement} parent
   * @param {Route} route
   * @param {Placed[]} members
   * @param {number} left of the box that the route is in
   * @param {number} top
   */
  continueRoute(parent, { link, points }, members, left, top) {
    const [from, to] = [members[link.from], members[link.to]];
    const isOpenScope = (/** @type {Placed} */ end) => end.members !== null && end.item.node < 0;
    const [first, last] = [points[0], points[points.length - 1]];
    if (!(isOpenScope(from) || isOpenScope(to)) || first[1] > last[1]) {
      return;
    }
    const { graph } = to.item;
    const sources = new Set(from.item.nodes());
    const edges = to.item
      .nodes()
      .flatMap((node) => graph.inputs(node).flatMap((input) => (sources.has(input.node) ? [[input.node, node]] : [])));
    [from, to].forEach((end, side) => {
      const [x, y] = side === 0 ? first : last;
      const onFrame = { x: left + x, y: top + y, width: 0, height: 0 };
      const nodes = isOpenScope(end) ? edges.map((edge) => edge[side]) : [];
      const inside = new Set(nodes.flatMap((node) => nearestPainted(this.painted, end.item.body().find(node)) ?? []));
      for (const area of inside.size <= MOST_INNER_ENDS ? inside : []) {
        const d = side === 0 ? curveBetween(area, onFrame) : curveBetween(onFrame, area);
        addShape(parent, "path", { class: `link inner ${link.kind}${side === 0 ? " leaving" : ""}`, d });
      }
    });
  }

  /**
   * A closed item, or the header of an open one.
   * @param {Placed} placed
   * @param {number} x
   * @param {number} y
   */
  paintHandle({ item, width, height, members }, x, y) {
    const { graph, node } = item;
    const facts = node < 0 ? null : graph.facts(node);
    const callee = item.calls.length === 1 ? graph.boxes[item.calls[0]].label : "";
    const detail = facts?.op ?? describeBox(item);
    const handle = addShape(this.layer, "g", {
      class: `item ${facts ? "node" : "box"}${facts?.standIn ? " stand-in" : ""}`,
      transform: `translate(${x} ${y})`,
      role: "button",
      tabindex: 0,
      "aria-label": `${item.label}, ${detail}`,
      ...(item.opens && { "aria-expanded": String(members !== null) }),
    });
    addShape(handle, "title", {}, `${facts ? graph.nodes[node].name : item.label}\n${detail} ${callee}`);
    const rx = facts?.standIn ? 18 : facts ? 4 : 8;
    addShape(handle, "rect", { class: "shape", width, height: members ? HEADER_HEIGHT : height, rx });
    const room = width - (item.opens ? 34 : 18);
    if (members) {
      addShape(
        handle,
        "text",
        { class: "title", x: 26, y: 18 },
        fitted(callee ? `${item.label}: ${callee}` : item.label, room),
      );
    } else {
      const indent = item.opens ? 26 : 10;
      addShape(handle, "text", { class: "title", x: indent, y: 17 }, fitted(item.label, room));
      addShape(
        handle,
        "text",
        { class: "detail", x: indent, y: 31 },
        fitted(callee.replace(/^__inference_+/, "") || detail, room * 1.15),
      );
    }
    if (item.opens) {
      addShape(handle, "text", { class: "sign", x: 14, y: members ? 19 : 24 }, members ? "\u2212" : "+");
    }
    if (facts) {
      this.markNode(handle, item, width);
    } else if (!members) {
      this.paintStripes(handle, item, width, height);
    }
    return handle;
  }

  /**
   * @param {SVGElement} handle
   * @param {Item} item
   * @param {number} width
   */
  markNode(handle, { graph, node }, width) {
    const category = this.colouring.category(graph, node);
    if (category !== undefined) {
      handle.style.setProperty("--colour", this.colouring.colour(category));
    }
    const change = graph.nodes[node].change;
    if (change && change.kind !== "changed") {
      const text = `${change.kind === "added" ? "+" : "\u2212"} ${change.passes[0] ?? change.kind}`;
      addShape(handle, "text", { class: "tag", x: 2, y: -9 }, fitted(text, width * 1.4));
    }
    const severities = graph.findings.get(node)?.map(({ severity }) => severity) ?? [];
    if (severities.includes("error") || severities.includes("warning")) {
      addShape(handle, "circle", {
        cx: width - 2,
        cy: 2,
        r: 6,
        fill: severities.includes("error") ? "#d23f31" : "#e0a030",
      });
    }
  }

  /**
   * The shares of the colours in a closed box. Even one node in thousands gets a visible stripe.
   * @param {SVGElement} handle
   * @param {Item} item
   * @param {number} width
   * @param {number} height
   */
  paintStripes(handle, item, width, height) {
    const nodes = item.nodes();
    const shares = [...tally(this.colouring, item.graph, nodes)].sort((a, b) => b[1] - a[1]).slice(0, MOST_STRIPES);
    const least = 3;
    let x = 6;
    for (const [category, found] of shares) {
      const length = least + ((width - 12 - least * shares.length) * found) / nodes.length;
      addShape(handle, "rect", { x, y: height - 6, width: length, height: 5, fill: this.colouring.colour(category) });
      x += length;
    }
  }
}

/** @param {Item} item */
function describeBox(item) {
  if (item.kind === "library") {
    return count(item.graph.functions.length, "function");
  }
  return `${item.kind === "function" ? "function, " : ""}${count(item.nodes().length, "node")}`;
}

/**
 * @param {SVGElement} parent
 * @param {Route} route
 * @param {Placed[]} members
 */
function paintRoute(parent, { link, points }, members) {
  let path = `M${points[0]}`;
  // The route runs straight up, down and across. Each step across is drawn as an S.
  for (let bend = 1; bend + 2 < points.length; bend += 2) {
    const [[from, y], [to]] = [points[bend], points[bend + 1]];
    const before = y - BEND_HEIGHT * Math.sign(y - points[bend - 1][1]);
    const after = y + (BEND_HEIGHT - 6) * Math.sign(points[bend + 2][1] - y);
    path += `L${from},${before}C${from},${y} ${to},${y - 3 * Math.sign(after - y)} ${to},${after}`;
  }
  const line = addShape(parent, "path", {
    class: `link ${link.kind}${link.edges > 1 ? " several" : ""}`,
    d: `${path}L${points.at(-1)}`,
  });
  const { graph, node } = members[link.from].item;
  const outputs = node < 0 ? [] : graph.facts(node).outputs;
  const tensor = link.kind !== "control" && outputs.length === 1 ? outputs[0] : "";
  addShape(line, "title", {}, `${count(link.edges, link.kind === "data" ? "edge" : `${link.kind} edge`)} ${tensor}`);
  const shape = /\[.+]/.exec(tensor)?.[0];
  if (shape && graph.readers[node].length === 1) {
    addShape(parent, "text", { class: "tag", x: points[0][0] + 5, y: points[0][1] + 12 }, fitted(shape, 110));
  }
  return line;
}

/**
 * The text, or as much of its start as fits with an ellipsis.
 * @param {string} text
 * @param {number} width
 */
function fitted(text, width) {
  if (text.length * 12 < width || textRuler.measureText(text).width <= width) {
    return text;
  }
  const letters = [...text.slice(0, Math.ceil(width / 3))];
  const tooWide = d3.bisector(
    (/** @type {number} */ length) => textRuler.measureText(`${letters.slice(0, length).join("")}\u2026`).width,
  );
  return `${letters.slice(0, Math.max(1, tooWide.right([...letters.keys()], width) - 1)).join("")}\u2026`;
}
