// Starts the page, and shows the view that the address names.

import { address, hashWith } from "./address.js";
import { call, key } from "./api.js";
import { cook } from "./cook.js";
import { dietView, saveTyped } from "./diet.js";
import { fill, h } from "./dom.js";
import { home } from "./home.js";
import { householdView, JOIN, joinView } from "./household.js";
import { listView } from "./list.js";
import { keepFiles } from "./offline.js";
import { refreshRecipe, showRecipe } from "./recipe.js";
import { shoppingView } from "./shopping.js";
import { failure, notice } from "./states.js";
import { resendUnsaved, showUnsaved } from "./unsaved.js";
import { weekView } from "./week.js";

const SHOPPING = "#shopping";
const VIEWS = new Map([
  ["#for-you", listView], ["#week", weekView], [SHOPPING, shoppingView], ["#you", dietView],
  ["#household", householdView], [JOIN, joinView],
]);
const main = document.querySelector("main");
let catalogue;
let view;
/** The address of what `main` holds, less any recipe that is open above it. */
let shown;
let leaving = new AbortController();

function replace(content) {
  leaving.abort();
  leaving = new AbortController();
  shown = null;
  view = content(leaving.signal);
  fill(main, view.content);
}

function display(name) {
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === name ? "page" : null;
  }
  replace((signal) => VIEWS.get(name)(catalogue, signal));
  shown = hashWith({ recipe: null });
}

async function route() {
  saveTyped();
  await cook.saving; // A list must not overtake an allergen that is still being saved.
  if (!catalogue) return start();
  const asked = location.hash.startsWith(JOIN) ? JOIN : address().view;
  const first = cook.likes ? "#for-you" : cook.hasHousehold ? "#week" : "#you";
  const name = VIEWS.has(asked) ? asked : first;
  if (name !== asked) history.replaceState(history.state, "", hashWith({}, name));
  if (shown !== hashWith({ recipe: null })) {
    const isFirst = !shown;
    display(name);
    if (!isFirst) main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  showRecipe(address().params.get("recipe"), history.state?.scaled, () => view.refresh?.());
}

function askForKey() {
  if (main.querySelector("[type=password]")) return;
  const input = h("input", { type: "password", required: true, "aria-label": "API key" });
  const error = h("p.error", { role: "alert" }, key.get() && "The key on this device no longer works.");
  async function onsubmit(event) {
    event.preventDefault();
    const text = input.value.trim();
    if (!key.isPossible(text)) return fill(error, "That cannot be the key, which has only plain letters, digits and signs.");
    key.set(text);
    const problem = await call("GET", "catalogue").then(() => null, (failed) => failed);
    if (!problem) return start();
    key.forget();
    fill(error, problem.status === 401 ? "That is not the key. Check it and try again." : problem.message);
  }
  const form = h("form.inline", { onsubmit }, input, h("button.primary", {}, "Open"));
  replace(() => ({ content: notice("This server needs its key", "Whoever runs it has the key. This device remembers it.", [form, error]) }));
}

async function start() {
  // In a shop, the list must not wait for a server that may never answer.
  const isShopping = () => address().view === SHOPPING && home.list !== null;
  if (isShopping()) display(SHOPPING);
  try {
    [catalogue] = await Promise.all([call("GET", "catalogue"), cook.load()]);
  } catch (error) {
    if (error.status === 401 || isShopping()) return;
    if (home.list && ["", "#week"].includes(address().view)) return location.replace(SHOPPING);
    return replace(() => ({ content: failure(error, start) }));
  }
  document.querySelector("#demo").hidden = !catalogue.demo;
  showUnsaved();
  await resendUnsaved();
  route();
  keepFiles();
}

addEventListener("hashchange", route);
addEventListener("visit", route);
addEventListener("recorded", () => {
  shown = hashWith({ recipe: null });
});
addEventListener("pagehide", saveTyped);
addEventListener("locked", askForKey);
addEventListener("changed", () => cook.load().then(() => {
  showUnsaved();
  view?.sync?.();
  refreshRecipe();
}, () => {}));
start();
