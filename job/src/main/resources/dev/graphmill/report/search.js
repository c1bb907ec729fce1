import { searchable, searchWords } from "../page/text.js";
import { setting } from "./address.js";
import { anyDetail, models } from "./data.js";

/** @import { Model } from "./data.js" */

/** @type {string[] | undefined} */
let ownTexts;

/** @param {Model} model */
function ownText(model) {
  ownTexts ??= models.map(({ path, format, tags, status }) => searchable([path, format, tags, status].join("\n")));
  return ownTexts[model.position];
}

/**
 * Tests whether a word is in a model's path, format, tags or status.
 * @param {string} word
 */
export function namedBy(word) {
  return (/** @type {Model} */ model) => ownText(model).includes(word);
}

/**
 * Tests whether a model has an op or a type of layer that matches.
 * @param {(name: string) => boolean} matches
 */
export function usingOp(matches) {
  const tests = [anyDetail("ops", "op", matches), anyDetail("layerTypes", "type", matches)];
  return (/** @type {Model} */ model) => tests.some((test) => test(model));
}

/** The models that the address asks for: those with every word of the search, and the op and format. */
export function matchingModels() {
  const [op, format] = [setting("op"), setting("format")];
  const tests = searchWords(setting("q")).map((word) => {
    const hasWord = (/** @type {string} */ text) => searchable(text).includes(word);
    const ways = [namedBy(word), usingOp(hasWord), anyDetail("rules", "rule", hasWord)];
    return (/** @type {Model} */ model) => ways.some((way) => way(model));
  });
  if (op) {
    tests.push(usingOp((name) => name === op));
  }
  return models.filter((model) => (!format || model.format === format) && tests.every((test) => test(model)));
}
