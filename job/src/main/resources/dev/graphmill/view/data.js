// What ViewPage.java writes into the page. Drawing.java and Layout.java say what the fields mean.
import { byId } from "../page/dom.js";

/**
 * @typedef {{kind: "removed" | "added" | "changed", passes: string[], detail?: string}} Change
 * @typedef {{name: string, label?: string, inputs: number[], facts: number, calls?: number[],
 *   change?: Change}} GraphNode
 * @typedef {{op: string, standIn: boolean, device?: string, outputs: string[], attrs: [string, string][],
 *   loop?: string, cluster?: string, blocker?: string}} Facts
 * @typedef {{from: number, to: number, edges: number, kind: string}} Link
 * @typedef {{kind: string, label: string, members: number[], layout: number, links: Link[]}} Box
 * @typedef {{severity: string, rule: string, node?: number, message: string, remedy: string}} Finding
 * @typedef {{tags: string[], nodes: GraphNode[], boxes: Box[], findings: Finding[], notes: string[]}} Drawing
 * @typedef {{width: number, height: number, places: number[][], routes: number[][]}} Layout
 */

/**
 * @type {{sides: {path: string, graphs: Drawing[]}[], facts: Facts[], layouts: Layout[], memberHeight: number,
 *   variables: {kind: string, name: string, detail: string}[], notes: string[]}}
 */
export const data = JSON.parse(byId("data").textContent);
