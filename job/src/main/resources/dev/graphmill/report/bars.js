import { element, note } from "../page/dom.js";
import { number } from "../page/text.js";

/** @typedef {{name: string, href?: string, values: Record<string, number>}} BarRow */

/** Room for the number behind the longest bar. */
const LABEL_WIDTH = "76px";

/**
 * A bar chart, as text and links that the keyboard and the browser's search can reach.
 * @param {BarRow[]} rows
 * @param {Record<string, string>} series the colour class of each name in the rows' values
 */
export function barChart(rows, series) {
  const longest = Math.max(1, ...rows.flatMap(({ values }) => Object.values(values)));
  const key = Object.entries(series).flatMap(([name, colour]) => [element("span", { class: `fill ${colour}` }), name]);
  /** @type {(entry: [string, number]) => HTMLElement} */
  const bar = ([name, value]) =>
    element("div", { role: "img", "aria-label": `${number(value)} ${name}` }, [
      element("span", {
        class: `fill ${series[name]}`,
        style: `width: calc((100% - ${LABEL_WIDTH}) * ${value / longest})`,
      }),
      number(value),
    ]);
  const cells = rows.flatMap(({ name, href, values }) => [
    element(href ? "a" : "span", { class: "short", title: name, ...(href && { href }) }, name),
    element("div", {}, Object.entries(values).map(bar)),
  ]);
  if (rows.length === 0) {
    return [note("None in this run.")];
  }
  return [key.length > 2 && element("p", { class: "key" }, key), element("div", { class: "bars" }, cells)];
}
