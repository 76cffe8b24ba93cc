// "For you": recommendations, or the results of a search. Its choices are in the address.

import { address, record } from "./address.js";
import { call } from "./api.js";
import { cards } from "./card.js";
import { cook } from "./cook.js";
import { h, heading, select } from "./dom.js";
import { isSaidElsewhere, obstacles } from "./obstacles.js";
import { notice, show } from "./states.js";
import { capital, spaced } from "./words.js";

const PAGE = 12;
const MOST_PAGES_RESTORED = 20;
const TYPING_MILLISECONDS = 200;
const TIMES = [["", "Any time"], [20, "20 minutes"], [30, "30 minutes"], [60, "An hour"]];
const DEFAULTS = { q: "", health: "0.5", discovery: "0.5", course: "", cuisine: "", minutes: "" };

function ask({ q, health, discovery, course, cuisine, minutes }, offset, signal) {
  const query = { user: cook.id, k: PAGE, offset, course: course || null, tag: cuisine || null, max_minutes: minutes || null };
  if (q.trim()) return call("POST", "search", { ...query, text: q.trim() }, signal);
  return call("POST", "recommendations", { ...query, health: Number(health), discovery: Number(discovery) }, signal);
}

function summary({ avoided, understood }, text) {
  const likes = cook.likes ? `From your ${cook.likes} like${cook.likes > 1 ? "s" : ""}.` : "Like a dish to make this list yours.";
  const terms = understood.length > 0 && [" Understood as", understood.map((term) => [" ", h("span.term", {}, term)])];
  return h("p.summary", { role: "status" },
    text ? `Best matches for “${text}”.` : likes,
    avoided.length > 0
      ? [" Filtered for ", h("a", { href: "#you" }, avoided.map(spaced).join(", ")), "."]
      : [" ", h("a", { href: "#you" }, "No allergy or diet is known"), "."],
    terms);
}

export function listView(catalogue, leaving) {
  const choices = { ...DEFAULTS, ...Object.fromEntries(address().params) };
  for (const name of ["health", "discovery", "minutes"]) {
    if (!(Number(choices[name]) >= 0)) choices[name] = DEFAULTS[name];
  }
  const results = h("section.results", { "aria-label": "Recipes" });
  let pages = [];

  /** Fetch pages until there are `count`. Those that are loaded stay, unless they are `stale`. */
  const load = (count, stale) =>
    show(results, async (signal) => {
      const loaded = stale ? [] : [...pages];
      while (loaded.length < count && loaded.at(-1)?.next_offset !== null) {
        loaded.push(await ask(choices, loaded.at(-1)?.next_offset ?? 0, signal));
      }
      pages = loaded;
      return content();
    });
  const refresh = () => load(Math.max(pages.length, 1), true);

  function content() {
    const [first, last, text] = [pages[0], pages.at(-1), choices.q.trim()];
    const recipes = pages.flatMap(({ recipes: own, list_id }) => own.map((recipe) => ({ ...recipe, list_id })));
    const notes = first.notes.filter((note) => !isSaidElsewhere(note)).map((note) => h("p.small.note", {}, note));
    if (!recipes.length) {
      const why = text ? "No recipe goes by those words. Try fewer, or others." : "You have seen every dish that fits.";
      return [text && summary(first, text), notice("Nothing fits", first.obstacles.length ? "" : why, [obstacles(first), notes])];
    }
    const onclick = () => {
      record({ pages: pages.length + 1 });
      load(pages.length + 1);
    };
    const more = last.next_offset !== null && h("button.more", { onclick }, "Show more");
    return [summary(first, text), notes, cards(recipes, refresh), more || obstacles(last)];
  }

  let timer;
  leaving.addEventListener("abort", () => clearTimeout(timer));

  /** Typing and sliding are gradual, so they wait for a pause and make no history. */
  function choose(name, value, isGradual) {
    const isStep = !isGradual || (name === "q" && !choices.q);
    choices[name] = value;
    record({ [name]: value === DEFAULTS[name] ? null : value, pages: null }, isStep);
    showDials();
    clearTimeout(timer);
    timer = setTimeout(() => load(1, true), isGradual ? TYPING_MILLISECONDS : 0);
  }

  const search = h("input", {
    type: "search", value: choices.q, maxlength: 200, placeholder: "Egg free cake, or what you have",
    oninput: () => choose("q", search.value, true),
  });
  const sliders = [];
  function dial(name, low, high) {
    const slider = h("input", {
      type: "range", min: 0, max: 1, step: 0.05, value: choices[name], "aria-label": capital(name),
      oninput: () => choose(name, slider.value, true),
    });
    sliders.push(slider);
    return h("label.field.wide", {}, h("span.ends", {}, h("span", {}, low), h("span", {}, high)), slider);
  }
  function showDials() {
    for (const slider of sliders) slider.disabled = Boolean(choices.q.trim());
  }
  const menu = (label, name, options) => options.length > 1 && select(label, options, choices[name], (value) => choose(name, value));
  const named = (any, names) => [["", any], ...names.map((name) => [name, capital(name)])];
  const controls = h("div.controls", {},
    h("label.field.wide", {}, h("span", {}, "Search"), search),
    menu("Course", "course", named("Any course", catalogue.courses)),
    menu("Cuisine", "cuisine", named("Any cuisine", catalogue.cuisines)),
    menu("Ready in", "minutes", catalogue.timed ? TIMES : []),
    h("div.controls.dials", {}, dial("discovery", "Crowd-pleasers", "More my own"), dial("health", "Just taste", "Healthiest")));
  showDials();
  load(Math.min(Math.max(Number(choices.pages) || 1, 1), MOST_PAGES_RESTORED));
  return { refresh, sync: refresh, content: [heading("What to cook next"), controls, results] };
}
