// Takes the rows of a list out of the page: as a CSV file, or as the command that gives them.
import { button, element, note } from "../page/dom.js";
import { count } from "../page/text.js";
import { data } from "./data.js";

/** @import { Child } from "../page/dom.js" */

/** @typedef {Record<string, string | number | undefined>} Cells */

/** Linux takes 128 kB for one argument. */
const LONGEST_COMMAND = 100_000;

/** @param {string} text */
export function shellWord(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * Spark reads a backslash in a string as an escape, and would fill in a variable after a dollar sign.
 * @param {string} text
 */
export function sqlText(text) {
  return `'${text.replace(/[\\']/g, "\\$&").replaceAll("$", "\\u0024")}'`;
}

/**
 * The condition for the rows of these files.
 * @param {{path: string}[]} rows
 */
export function amongPaths(rows) {
  const paths = [...new Set(rows.map(({ path }) => path))];
  return paths.length === 0 ? "false" : `path IN (${paths.map(sqlText).join(", ")})`;
}

/** @param {string[]} conditions */
export function allOf(conditions) {
  return conditions.map((one) => (conditions.length > 1 ? `(${one})` : one)).join(" AND ") || "true";
}

/** @param {string} query */
export function sqlCommand(query) {
  return `graphmill sql WAREHOUSE --run ${data.runId} --format csv ${shellWord(query)}`;
}

/** @param {string} condition */
export function exportCommand(condition) {
  return `graphmill export WAREHOUSE --run ${data.runId} --to FOLDER --where ${shellWord(condition)}`;
}

/**
 * Text that a spreadsheet would take for a formula gets a leading apostrophe.
 * @param {Cells[string]} value
 */
function csvCell(value) {
  if (typeof value !== "string") {
    return String(value ?? "");
  }
  const text = /^([\t\r]|\s*[-=+@])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * @param {string} name
 * @param {Cells[]} rows
 */
function downloadCsv(name, rows) {
  const lines = [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].map((cells) => cells.map(csvCell).join(","));
  // Excel reads the file as UTF-8 only if it starts with this mark.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: `${name}s.csv` }).click();
}

/**
 * Rows and commands are only made when they are asked for, so that a search stays quick.
 * @param {string} noun
 * @param {number} total
 * @param {() => Cells[]} rows
 * @param {() => string[]} commands
 * @returns {Child}
 */
export function takeOut(noun, total, rows, commands) {
  const shown = element("div", {});
  const folded = element("details", { id: "commands" }, element("summary", {}, "As a command"), shown);
  folded.ontoggle = () =>
    shown.replaceChildren(
      ...commands().map((command) =>
        command.length > LONGEST_COMMAND
          ? note("This search matches too many files to name in a command. Use the filters, or the CSV file.")
          : element("code", { class: "query" }, command),
      ),
    );
  const download = button(`Download ${count(total, noun)} as CSV`, () => downloadCsv(noun, rows()), { id: "download" });
  return total > 0 && element("div", { class: "takeout" }, download, folded);
}
