const WHOLE_NUMBERS = new Intl.NumberFormat("en-US");

/** @param {number} value */
export function number(value) {
  return WHOLE_NUMBERS.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function plural(value, noun) {
  return value === 1 ? noun : `${noun}s`;
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun) {
  return `${number(value)} ${plural(value, noun)}`;
}

/**
 * Only all is 100%, and only none is 0%.
 * @param {number} share
 */
export function percent(share) {
  const text = (100 * share).toFixed(1);
  if (Number.isInteger(share)) {
    return `${100 * share}%`;
  }
  if (text === "100.0" && share < 1) {
    return ">99.9%";
  }
  return Number(text) === 0 ? (share > 0 ? "<0.1%" : ">-0.1%") : `${text}%`;
}

/** @param {number} gain */
export function times(gain) {
  return `${gain.toFixed(2)}\u00d7`;
}

/** @param {number} value */
export function bytes(value) {
  const step = Math.abs(value) < 1000 ? 0 : Math.min(6, Math.floor(Math.log10(Math.abs(value) * 1.00005) / 3));
  return `${(value / 1000 ** step).toFixed(step ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB", "PB", "EB"][step]}`;
}

/**
 * The form in which text is searched. macOS stores an accent apart from its letter, and keyboards
 * type the two as one.
 * @param {string} text
 */
export function searchable(text) {
  return text.normalize("NFD").toLowerCase();
}

/** @param {string} query */
export function searchWords(query) {
  return searchable(query).split(/\s+/).filter(Boolean);
}
