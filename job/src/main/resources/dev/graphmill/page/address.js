// The view and its filters live after the # of the URL, so links, Back and a reload all work.

/** @typedef {Record<string, string | number | undefined>} Settings */

/** @param {string} name */
export function setting(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/**
 * The address with just these settings. Empty ones are left out.
 * @param {Settings} settings
 */
export function addressOf(settings) {
  const given = Object.entries(settings).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `#${new URLSearchParams(given)}`;
}

/**
 * The current address with some settings changed, and back on its first page.
 * @param {Settings} changes
 */
export function addressWith(changes) {
  return addressOf({ ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), page: "", ...changes });
}

/**
 * Goes to an address, and tells the page with a "navigated" event.
 * @param {string} address
 * @param {{replace?: boolean}} [how] replacing leaves no step for Back
 */
export function go(address, { replace = false } = {}) {
  if (replace) {
    history.replaceState(null, "", address);
  } else {
    history.replaceState({ scroll: scrollY, focus: document.activeElement?.id }, "");
    history.pushState(null, "", address);
  }
  dispatchEvent(new Event("navigated"));
}
