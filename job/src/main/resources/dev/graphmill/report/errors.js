import { addressOf, setting } from "../page/address.js";
import { element, note, prose } from "../page/dom.js";
import { count, number, searchable, searchWords } from "../page/text.js";
import { data, faults, faultTotal, shortName } from "./data.js";
import { leftOut, matchCount, menuOfValues, paged, section } from "./parts.js";
import { allOf, amongPaths, sqlCommand, sqlText, takeOut } from "./takeout.js";

/** @import { Child } from "../page/dom.js" */
/** @import { Fault } from "./data.js" */

/** @type {string[] | undefined} */
let faultTexts;

/** @returns {Child[]} */
export function errorsView() {
  faultTexts ??= faults.map(({ path, code, message }) => searchable(`${path}\n${code}\n${message}`));
  const texts = faultTexts;
  const [words, code] = [searchWords(setting("q")), setting("code")];
  const found = faults.filter(
    (fault, index) => (!code || fault.code === code) && words.every((word) => texts[index].includes(word)),
  );
  /** @type {(title: string, about: string, unreadable: boolean) => HTMLElement} */
  const group = (title, about, unreadable) => {
    const rows = found.filter((fault) => fault.unreadable === unreadable);
    const list = paged(rows, faultList, unreadable ? "page" : "steps");
    return section(`${title} (${number(rows.length)})`, note(rows.length > 0 ? about : "None."), list);
  };
  return [
    element("div", { class: "filters" }, [
      menuOfValues(
        "code",
        "Any code",
        faults.map((fault) => fault.code),
      ),
      matchCount(`${number(found.length)} of ${count(faults.length, "failure")}`),
    ]),
    (data.counts.errors ?? 0) > faultTotal &&
      note(
        `The errors table has ${count(data.counts.errors ?? 0, "row")}, since several steps may run into one fault.`,
      ),
    group("Unreadable files", "These look like models, but gave none.", true),
    group("Failed steps", "These were read, but an analysis, a pass or the verification failed on them.", false),
    leftOut(faultTotal - faults.length, "error", "SELECT * FROM errors"),
    takeOut(
      "failure",
      found.length,
      () => found.map(({ path, code, message }) => ({ Path: path, Code: code, Message: message })),
      () => {
        const conditions = [
          ...(code ? [`code = ${sqlText(code)}`] : []),
          ...(words.length > 0 ? [amongPaths(found)] : []),
        ];
        return [sqlCommand(`SELECT * FROM errors WHERE ${allOf(conditions)}`)];
      },
    ),
  ];
}

/** @param {Fault[]} rows */
export function faultList(rows) {
  return element(
    "ul",
    { class: "entries" },
    rows.map((fault) => {
      const href = addressOf({ view: "model", path: fault.path, graph: fault.graph_index });
      const name = element(
        fault.unreadable ? "b" : "a",
        { title: fault.path, ...(!fault.unreadable && { href }) },
        shortName(fault),
      );
      const graphs =
        !["", "0"].includes(fault.graph_indices) &&
        element("span", { class: "where" }, ` graph ${fault.graph_indices}`);
      return element("li", {}, [
        element("p", {}, element("span", { class: "badge error" }, fault.code), " ", name, graphs),
        element("p", {}, prose(fault.message)),
      ]);
    }),
  );
}
