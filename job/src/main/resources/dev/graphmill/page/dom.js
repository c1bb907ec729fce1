// Names come from models, so they reach a page only as text nodes, through these functions.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Child | Child[])} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  fill(made, ...children);
  return made;
}

/**
 * Replaces what an element holds.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) {
    if (child) {
      parent.append(child);
    }
  }
}

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) {
    throw new Error(`The page has no element "${id}".`);
  }
  return found;
}

/**
 * @param {Child | Child[]} content
 * @param {() => void} action
 * @param {Record<string, string>} [attributes]
 */
export function button(content, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, content);
  made.onclick = action;
  return made;
}

/** @param {...(Child | Child[])} children */
export function note(...children) {
  return element("p", { class: "note" }, ...children);
}

/**
 * A list of terms and their values. A term with no value is left out.
 * @param {[string, Child | Child[]][]} entries
 */
export function definitions(entries) {
  return element(
    "dl",
    {},
    entries.flatMap(([term, value]) => (value ? [element("dt", {}, term), element("dd", {}, value)] : [])),
  );
}

/** @param {string} severity */
export function severityBadge(severity) {
  return element("span", { class: `badge ${severity}` }, severity);
}

/**
 * A message whose `quoted` parts are shown as code.
 * @param {string} text
 * @returns {Child[]}
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
}
