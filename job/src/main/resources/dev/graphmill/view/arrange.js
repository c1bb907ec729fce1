// Each box was laid out with its members closed. To make room for an open member, the columns and
// rows that it stands in are stretched. So nothing comes to overlap, and nothing changes places.
import { data } from "./data.js";

/** @import { Link } from "./data.js" */
/** @import { Item } from "./items.js" */
/**
 * @typedef {{x: number, y: number, width: number, height: number}} Rectangle
 * @typedef {{link: Link, points: number[][]}} Route
 * @typedef {Rectangle & {item: Item, members: Placed[] | null, routes: Route[]}} Placed
 *   Its position is within the box around it. A closed one has no members.
 */

export const HEADER_HEIGHT = 28;
const FRAME_PADDING = 22;

/**
 * @param {Item} item
 * @param {Set<string>} open the keys of the open items
 * @param {number} closedWidth
 * @returns {Placed}
 */
export function arrange(item, open, closedWidth = 0) {
  const height = data.memberHeight;
  if (!item.bare && !(item.opens && open.has(item.key))) {
    return { item, x: 0, y: 0, width: closedWidth, height, members: null, routes: [] };
  }
  const { items, layout, links } = item.contents();
  const closed = layout.places.map(([x, y, width]) => ({ x, y, width, height }));
  const members = items.map((member, index) => arrange(member, open, closed[index].width));
  const across = stretch(closed.map(({ x, width }, index) => [x, x + width, members[index].width]));
  const down = stretch(closed.map(({ y }, index) => [y, y + height, members[index].height]));

  const padding = item.bare ? 0 : FRAME_PADDING;
  const width = Math.max(closedWidth, across(layout.width) + 2 * padding);
  const left = (width - across(layout.width)) / 2;
  const top = item.bare ? 0 : HEADER_HEIGHT + padding;
  /** @type {(x: number, y: number) => number[]} */
  const moved = (x, y) => [left + across(x), top + down(y)];
  members.forEach((member, index) => {
    const { x, y, width } = closed[index];
    member.x = left + (across(x) + across(x + width) - member.width) / 2;
    member.y = top + down(y);
  });
  const routes = links.flatMap((link, index) => {
    const flat = layout.routes[index];
    if (flat.length === 0) {
      return [];
    }
    const points = Array.from({ length: flat.length / 2 }, (_, at) => moved(flat[2 * at], flat[2 * at + 1]));
    if (points.length === 2) {
      // A straight edge needs a bend once its ends have moved apart.
      const middle = (points[0][1] + points[1][1]) / 2;
      points.splice(1, 0, [points[0][0], middle], [points[1][0], middle]);
    }
    attach(points, flat.slice(0, 2), closed[link.from], members[link.from]);
    attach(points.toReversed(), flat.slice(-2), closed[link.to], members[link.to]);
    return [{ link, points }];
  });
  return { item, x: 0, y: 0, width, height: top + down(layout.height) + padding, members, routes };
}

/**
 * Moves the first stretch of a route to where its member is now.
 * @param {number[][]} points
 * @param {number[]} start where the route met the member when that was closed
 * @param {Rectangle} closed
 * @param {Rectangle} member
 */
function attach(points, [x, y], closed, member) {
  points[0][0] = member.x + member.width / 2 + x - (closed.x + closed.width / 2);
  points[1][0] = points[0][0];
  points[0][1] = y < closed.y + closed.height / 2 ? member.y : member.y + member.height;
}

/**
 * An increasing function under which each span has at least its needed length.
 * @param {number[][]} spans each a start, an end and the length that it needs
 * @returns {(position: number) => number}
 */
function stretch(spans) {
  const tight = spans.filter(([start, end, needed]) => needed > end - start).sort((a, b) => a[2] - b[2]);
  const cuts = [...new Set(tight.flatMap((span) => span.slice(0, 2)))].sort((a, b) => a - b);
  const moved = [...cuts];
  for (const [start, end, needed] of tight) {
    const lacking = needed - (moved[cuts.indexOf(end)] - moved[cuts.indexOf(start)]);
    cuts.forEach((cut, index) => {
      moved[index] += Math.max(0, lacking) * Math.min(1, Math.max(0, (cut - start) / (end - start)));
    });
  }
  if (cuts.length === 0) {
    return (position) => position;
  }
  const growth = d3
    .scaleLinear(
      cuts,
      moved.map((to, index) => to - cuts[index]),
    )
    .clamp(true);
  return (position) => position + growth(position);
}
