// Searches look at each distinct text once and unpack no row, so they keep up with typing.

import { setting } from "../page/address.js";
import { searchable, searchWords } from "../page/text.js";
import { data, models } from "./data.js";
import { concernsOf, decisionOf, reasonOf } from "./decision.js";

/** @import { Details, Listing, Model } from "./data.js" */
/** @typedef {(cells: Listing["cells"], start: number) => boolean} RowTest */

/** @type {string[] | undefined} */
let ownTexts;
/** @type {Partial<Record<keyof Details, string[]>>} */
const detailTexts = {};

/**
 * Whether a word is in a model's path, format or tags, or in what became of its rewrite.
 * @param {Model} model
 * @param {string} word
 */
export function isNamedBy(model, word) {
  ownTexts ??= models.map((model) => {
    const { path, format, tags, status, verified, protected_by, serving_verdict } = model;
    const rewrite = status
      ? [status, verified, protected_by, decisionOf(model), reasonOf(model), ...concernsOf(model)]
      : [];
    return searchable([path, format, tags, serving_verdict, ...rewrite].join("\n"));
  });
  return ownTexts[model.position].includes(word);
}

/**
 * Tests whether one of a row's columns has a text that matches.
 * @template {keyof Details} Kind
 * @param {Kind} kind
 * @param {readonly (keyof Details[Kind] & string)[]} names of the columns
 * @param {(searched: string, text: string) => boolean} matches
 * @returns {RowTest}
 */
export function rowTest(kind, names, matches) {
  const { columns = [], texts = [] } = data.details[kind]?.rows ?? {};
  const searched = detailTexts[kind] ?? texts.map(searchable);
  detailTexts[kind] = searched;
  const matching = texts.map((text, index) => matches(searched[index], text));
  const offsets = names.map((name) => columns.indexOf(name));
  return (cells, start) =>
    offsets.some((offset) => cells[start + offset] !== null && matching[Number(cells[start + offset])]);
}

/**
 * The positions of those of a model's rows that pass every test.
 * @param {Model} model
 * @param {keyof Details} kind
 * @param {RowTest[]} tests
 * @param {number} [most]
 */
export function passingRows(model, kind, tests, most = Number.POSITIVE_INFINITY) {
  const detail = data.details[kind];
  const cells = detail?.rows.listings[detail.listingOfModel[model.position]]?.cells ?? [];
  const width = detail?.rows.columns.length ?? 1;
  const found = [];
  for (let start = 0; start < cells.length && found.length < most; start += width) {
    if (tests.every((test) => test(cells, start))) {
      found.push(start / width);
    }
  }
  return found;
}

/**
 * @template {keyof Details} Kind
 * @param {Kind} kind
 * @param {keyof Details[Kind] & string} name of a column
 * @param {(searched: string, text: string) => boolean} matches
 * @returns {(model: Model) => boolean}
 */
function anyRow(kind, name, matches) {
  const tests = [rowTest(kind, [name], matches)];
  return (model) => passingRows(model, kind, tests, 1).length > 0;
}

/**
 * Tests whether a model has an op or a type of layer that matches.
 * @param {(searched: string, text: string) => boolean} matches
 * @returns {(model: Model) => boolean}
 */
function usingOp(matches) {
  const [hasOp, hasLayer] = [anyRow("ops", "op", matches), anyRow("layerTypes", "type", matches)];
  return (model) => hasOp(model) || hasLayer(model);
}

/** The models that the address asks for: those with every word of the search, and the op and format. */
export function matchingModels() {
  const [op, format] = [setting("op"), setting("format")];
  const tests = searchWords(setting("q")).map((word) => {
    const hasWord = (/** @type {string} */ searched) => searched.includes(word);
    const [hasOp, hasRule] = [usingOp(hasWord), anyRow("rules", "rule", hasWord)];
    return (/** @type {Model} */ model) => isNamedBy(model, word) || hasOp(model) || hasRule(model);
  });
  if (op) {
    tests.push(usingOp((_, name) => name === op));
  }
  return models.filter((model) => (!format || model.format === format) && tests.every((test) => test(model)));
}
