// What ViewPage.java writes into the page. Drawing.java and Layout.java say what the fields mean.
import { byId } from "../page/dom.js";

/**
 * @typedef {{function: string, node: string}} NodeName
 * @typedef {{kind: "removed" | "added" | "changed" | "moved", passes: string[], detail?: string, mover?: string,
 *   twin?: NodeName, replacement?: NodeName}} Change
 * @typedef {{pass: string, reason: string, meaning?: string}} Decline
 * @typedef {{direction: string, key: string, tensor: string, type: string, node?: number}} Endpoint
 * @typedef {{name: string, guessed: boolean, endpoints: Endpoint[]}} Signature
 * @typedef {{name: string, label?: string, inputs: number[], facts: number, calls?: number[], slot?: number,
 *   change?: Change, declines?: Decline[]}} GraphNode
 * @typedef {{op: string, standIn: boolean, device?: string, outputs: string[], attrs: [string, string][],
 *   loop?: string, cluster?: string, blocker?: string}} Facts
 * @typedef {{from: number, to: number, edges: number, kind: string}} Link
 * @typedef {{kind: string, label: string, members: number[], layout: number, links: Link[]}} Box
 * @typedef {{severity: string, rule: string, node?: number, message: string, remedy: string}} Finding
 * @typedef {{tags: string[], signatures: Signature[], nodes: GraphNode[], boxes: Box[], findings: Finding[],
 *   notes: string[]}} Drawing
 * @typedef {{width: number, height: number, places: number[][], routes: number[][]}} Layout
 */

/**
 * @type {{sides: {path: string, graphs: Drawing[]}[], facts: Facts[], layouts: Layout[], memberHeight: number,
 *   variables: {kind: string, name: string, detail: string}[], notes: string[]}}
 */
export const data = JSON.parse(byId("data").textContent);
