// The page of `graphmill report`: it draws the view that the address names.

import { addressOf, addressWith, go, setting } from "../page/address.js";
import { byId, element, fill } from "../page/dom.js";
import { number } from "../page/text.js";
import { commonFolder, data, faultTotal, hasTable, modelTotal } from "./data.js";
import { errorsView } from "./errors.js";
import { findingsView, findingTotal } from "./findings.js";
import { modelView } from "./model.js";
import { modelsView, savingsView } from "./models.js";
import { overviewView } from "./overview.js";

/** @import { Child } from "../page/dom.js" */
/**
 * @typedef {object} View
 * @property {string} name
 * @property {() => Child[]} draw
 * @property {string} [tab]
 * @property {number} [total]
 * @property {string} [searches] without this, a search goes to the models
 */

const MODEL_SEARCH = "Search paths, ops, rules and outcomes";

/** @type {View[]} */
const VIEWS = [
  { name: "", tab: "Overview", draw: overviewView },
  { name: "models", tab: "Models", total: modelTotal, draw: modelsView, searches: MODEL_SEARCH },
  ...(hasTable("rewrites") ? [{ name: "savings", tab: "Rewrites", draw: savingsView, searches: MODEL_SEARCH }] : []),
  ...(hasTable("findings")
    ? [
        {
          name: "findings",
          tab: "Findings",
          total: findingTotal,
          draw: findingsView,
          searches: "Search paths, nodes and messages",
        },
      ]
    : []),
  {
    name: "errors",
    tab: "Failures",
    total: faultTotal,
    draw: errorsView,
    searches: "Search paths, codes and messages",
  },
  { name: "model", draw: modelView },
];

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const currentView = () => VIEWS.find(({ name }) => name === setting("view")) ?? VIEWS[0];

/** What was drawn last: a view, and for a model which one. */
let drawnSubject = "";

function drawTabs() {
  const tabs = VIEWS.filter(({ tab }) => tab).map((view) => {
    const current = view === currentView() && { "aria-current": "page" };
    const attributes = {
      id: `tab-${view.tab}`,
      href: addressOf({ view: view.name, q: view.searches && setting("q") }),
      ...current,
    };
    return element("a", attributes, view.tab, view.total !== undefined && element("small", {}, number(view.total)));
  });
  fill(byId("tabs"), tabs);
}

function drawView() {
  const view = currentView();
  /** @type {{scroll?: number, focus?: string}} */
  const left = history.state ?? {};
  const focused = left.focus || document.activeElement?.id;
  const list = document.activeElement?.closest(".pager")?.parentElement;
  const listTop = list ? scrollY + list.getBoundingClientRect().top : undefined;
  drawTabs();
  document.title = `${view.tab ?? setting("path").replace(commonFolder, "")} \u00b7 Graphmill report ${data.runId}`;
  searchBox.placeholder = view.searches ?? MODEL_SEARCH;
  searchBox.ariaLabel = searchBox.placeholder;
  if (searchBox.value !== setting("q")) {
    searchBox.value = setting("q");
  }
  fill(byId("view"), view.draw());

  const subject = `${view.name} ${setting("path")}`;
  scrollTo(0, left.scroll ?? listTop ?? (subject === drawnSubject ? scrollY : 0));
  if (drawnSubject) {
    ((focused && document.getElementById(focused)) || byId("view")).focus({ preventScroll: true });
  }
  drawnSubject = subject;
}

searchBox.oninput = () => {
  const q = searchBox.value;
  // One step back undoes a whole search, not one letter of it.
  go(currentView().searches ? addressWith({ q }) : addressOf({ view: "models", q }), {
    replace: setting("q") !== "" && q !== "",
  });
};
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[href]") : null;
  if (link instanceof HTMLAnchorElement && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    go(link.hash || "#");
  }
});
history.scrollRestoration = "manual";
addEventListener("navigated", drawView);
addEventListener("popstate", drawView);
drawView();
