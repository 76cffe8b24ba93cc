// Starts the page, and shows the view that the address names.

import { call, useKey } from "./api.js";
import { cook } from "./cook.js";
import { dietView } from "./diet.js";
import { fill, h } from "./dom.js";
import { listView } from "./list.js";
import { openRecipe } from "./recipe.js";
import { failure, notice } from "./states.js";
import { weekView } from "./week.js";

const VIEWS = new Map([["#for-you", listView], ["#week", weekView], ["#you", dietView]]);
const main = document.querySelector("main");
let catalogue;
let view;

async function route() {
  if (!catalogue) return;
  await cook.saving; // A list must not overtake an allergen that is still being saved.
  const first = cook.likes ? "#for-you" : "#you";
  const name = VIEWS.has(location.hash) ? location.hash : first;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === name ? "page" : null;
  }
  view = VIEWS.get(name)(catalogue);
  fill(main, view.content);
}

function keyForm() {
  const key = h("input", { type: "password", required: true, "aria-label": "API key" });
  const onsubmit = (event) => {
    event.preventDefault();
    useKey(key.value.trim());
    start();
  };
  const form = h("form.inline", { onsubmit }, key, h("button.primary", {}, "Open"));
  return notice("This server needs its key", "Whoever runs it has the key. This tab remembers it.", form);
}

async function start() {
  try {
    [catalogue] = await Promise.all([call("GET", "catalogue"), cook.load()]);
  } catch (error) {
    fill(main, error.status === 401 ? keyForm() : failure(error, start));
    return;
  }
  document.querySelector("#demo").hidden = !catalogue.demo;
  route();
}

addEventListener("hashchange", async () => {
  await route();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("recipe", (event) => openRecipe(event.detail, () => view.refresh?.()));
start();
