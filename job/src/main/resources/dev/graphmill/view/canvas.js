import { button, element } from "../page/dom.js";
import { count } from "../page/text.js";
import { arrange } from "./arrange.js";
import { CONTROL_PORT } from "./graph.js";
import { Item } from "./items.js";
import { addShape, curveBetween, nearestPainted, Painter } from "./paint.js";
import { isServed, servingItem } from "./serving.js";

/** @import { Rectangle } from "./arrange.js" */
/** @import { Colouring } from "./colours.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Painted } from "./paint.js" */

/** Below this, labels cannot be read. */
const READABLE_SCALE = 0.7;
const MARGIN = 44;
const PAN_STEP = 80;

/** @type {Record<string, [number, number]>} */
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** One graph on the screen, to pan and zoom. */
export class Canvas {
  /**
   * @param {Graph} graph
   * @param {(item: Item) => void} onChoose
   */
  constructor(graph, onChoose) {
    this.graph = graph;
    this.root = new Item(graph, null, "root");
    this.onChoose = onChoose;
    this.element = element("div", { class: "canvas" });
    this.svg = addShape(this.element, "svg", { role: "group", "aria-label": `${graph.side} graph`.trim() });
    const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, orient: "auto" };
    const marker = addShape(this.svg, "marker", {
      ...arrow,
      markerUnits: "userSpaceOnUse",
      markerWidth: 7,
      markerHeight: 7,
    });
    addShape(marker, "path", { d: "M0,0L8,4L0,8z", fill: "#6b7b8d" });
    const scene = addShape(this.svg, "g", {});
    this.layer = addShape(scene, "g", {});
    this.overlay = addShape(scene, "g", {});
    /** @type {Map<Item, Painted>} */
    this.painted = new Map();
    this.bounds = { x: 0, y: 0, width: 0, height: 0 };
    /** @type {Item | null} */
    this.selected = null;

    this.zoom = d3.zoom().scaleExtent([0.002, 3]).clickDistance(4);
    this.zoom.on("zoom", ({ transform }) => scene.setAttribute("transform", transform));
    /** @type {d3.Selection<Element, unknown, null, undefined>} */
    this.surface = d3.select(/** @type {Element} */ (this.svg));
    this.surface.call(this.zoom).on("dblclick.zoom", null);
    this.element.onkeydown = (event) => this.panByKey(event);
    this.addControls();
  }

  addControls() {
    const { side, path, realNodes } = this.graph;
    if (side) {
      const caption = [element("b", {}, side), ` ${count(realNodes.length, "node")}`];
      this.element.append(element("div", { class: "caption", title: path }, caption));
    }
    this.element.append(
      element("div", { class: "zoom" }, [
        button("+", () => this.zoom.scaleBy(this.surface, 1.4), { "aria-label": "Zoom in" }),
        button("\u2212", () => this.zoom.scaleBy(this.surface, 1 / 1.4), { "aria-label": "Zoom out" }),
        button("Fit", () => this.frame(this.bounds, 0)),
      ]),
    );
  }

  /** @param {KeyboardEvent} event */
  panByKey(event) {
    const direction = PAN_KEYS[event.key];
    if (direction) {
      event.preventDefault();
      const step = PAN_STEP / d3.zoomTransform(this.svg).k;
      this.zoom.translateBy(this.surface, direction[0] * step, direction[1] * step);
    }
  }

  /**
   * @param {Set<string>} open
   * @param {Colouring} colouring
   */
  draw(open, colouring) {
    const focused = [...this.painted].find(([, { handle }]) => handle === document.activeElement)?.[0];
    const placed = arrange(this.root, open);
    const painter = new Painter(this.layer, colouring);
    this.layer.replaceChildren();
    painter.paint(placed, 0, 0);
    this.painted = painter.painted;
    this.bounds = placed;
    if (focused) {
      this.painted.get(focused)?.handle.focus({ preventScroll: true });
    }
    for (const [item, { handle }] of this.painted) {
      handle.classList.toggle("idle", !isServed(item));
      handle.onclick = () => this.onChoose(item);
      handle.onkeydown = (event) => {
        if (event.key === "Enter" || event.key === " ") {
          event.preventDefault();
          this.onChoose(item);
        }
      };
      handle.onkeyup = (event) => event.key === "Tab" && this.bringIntoView(item);
    }
    this.select(this.selected);
  }

  /**
   * Marks an item, and draws its edges to wherever their other ends are on the screen.
   * @param {Item | null} item
   */
  select(item) {
    this.layer.querySelector(".selected")?.classList.remove("selected");
    this.overlay.replaceChildren();
    this.selected = item;
    const own = item && this.painted.get(item);
    if (!item || !own) {
      return;
    }
    own.handle.classList.add("selected");
    if (item.node < 0 && own.handle.getAttribute("aria-expanded") === "true") {
      return;
    }
    const inside = new Set(item.nodes());
    /** @type {Set<string>} */
    const drawn = new Set();
    /** @type {(producer: number, consumer: number, port: number) => void} */
    const connect = (producer, consumer, port) => {
      const [from, to] = [producer, consumer].map((node) =>
        inside.has(node) ? own : nearestPainted(this.painted, item.body().find(node)),
      );
      const path = from && to && from !== to ? curveBetween(from, to) : "";
      if (path && !drawn.has(path)) {
        drawn.add(path);
        const kind = this.graph.isBackEdge(producer, consumer) ? "back" : port === CONTROL_PORT ? "control" : "data";
        const routed = from?.lines.get(to);
        addShape(this.overlay, "path", {
          class: `link chosen ${kind}`,
          d: routed?.getAttribute("d") ?? path,
          transform: routed?.parentElement?.getAttribute("transform") ?? "",
        });
      }
    };
    for (const node of item.kind === "function" || item.kind === "library" ? [] : inside) {
      for (const input of this.graph.inputs(node)) {
        connect(input.node, node, input.port);
      }
      for (const reader of this.graph.readers[node]) {
        connect(node, reader.node, reader.port);
      }
    }
  }

  focusSelected() {
    if (this.selected && !this.element.hidden) {
      this.painted.get(this.selected)?.handle.focus({ preventScroll: true });
    }
  }

  /** @param {string} key */
  paintedItem(key) {
    return [...this.painted.keys()].find((item) => item.key === key);
  }

  /**
   * Runs a change to the drawing, and pans so that an item stays where it is on the screen.
   * @param {Item | undefined} item
   * @param {() => void} change
   */
  holding(item, change) {
    const before = item && this.painted.get(item);
    change();
    const after = item && this.painted.get(item);
    if (before && after) {
      this.zoom.translateBy(this.surface, before.x + before.width / 2 - after.x - after.width / 2, before.y - after.y);
    }
  }

  /** @param {Item} item */
  bringIntoView(item) {
    const area = this.painted.get(item);
    if (!area) {
      return;
    }
    const transform = d3.zoomTransform(this.svg);
    const [left, top] = transform.apply([area.x, area.y]);
    const [right, bottom] = transform.apply([area.x + area.width, area.y + area.height]);
    const { clientWidth, clientHeight } = this.element;
    if (left < 0 || top < 0 || right > clientWidth || bottom > clientHeight || transform.k < READABLE_SCALE) {
      this.frame(area, READABLE_SCALE);
    }
  }

  /** Shows all that the serving signature runs if it can then be read, and otherwise where that starts. */
  showStart() {
    const main = servingItem(this.root);
    const served = [...this.painted].filter(([item]) => item.parent === main && isServed(item)).map(([, area]) => area);
    const [left, top] = [d3.min(served, ({ x }) => x), d3.min(served, ({ y }) => y)];
    if (left === undefined || top === undefined) {
      this.frame(this.bounds, READABLE_SCALE);
      return;
    }
    const right = Math.max(...served.map(({ x, width }) => x + width));
    const bottom = Math.max(...served.map(({ y, height }) => y + height));
    this.frame({ x: left, y: top, width: right - left, height: bottom - top }, READABLE_SCALE);
  }

  /**
   * Centres on an area, or on its first rows if all of it does not fit at the least scale.
   * @param {Rectangle} area
   * @param {number} leastScale
   */
  frame(area, leastScale) {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (width === 0 || height === 0) {
      return;
    }
    const fitting = Math.min((width - MARGIN / 2) / area.width, (height - 2 * MARGIN) / area.height, 1.1);
    const scale = Math.max(fitting, leastScale, 0.002);
    const tooWide = area.width * scale > width;

    const firstScreen = [...this.painted].flatMap(([item, one]) =>
      tooWide &&
      one.y >= area.y &&
      one.x >= area.x &&
      one.x + one.width <= area.x + area.width &&
      one.width < width / scale &&
      isServed(item)
        ? [one]
        : [],
    );
    const nearest = d3.sort(firstScreen, ({ y }) => y);
    const shownRows = d3.sort(
      nearest.filter(({ y }) => y < nearest[0].y + height / scale),
      ({ x }) => x,
    );
    const middle = shownRows[Math.floor(shownRows.length / 2)] ?? area;
    // No further to a side than leaves the screen full.
    const play = Math.max(0, area.width - (width - MARGIN) / scale) / 2;
    const offset = middle.x + middle.width / 2 - (area.x + area.width / 2);
    const centre = area.x + area.width / 2 + Math.max(-play, Math.min(play, offset));
    const top = Math.max(MARGIN, (height - area.height * scale) / 2);
    const shown = d3.zoomIdentity.translate(width / 2 - centre * scale, top - area.y * scale);
    this.zoom.transform(this.surface, shown.scale(scale));
  }
}
