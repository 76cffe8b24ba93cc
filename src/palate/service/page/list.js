// "For you": recommendations, or the results of a search.

import { call } from "./api.js";
import { cards } from "./card.js";
import { cook } from "./cook.js";
import { h, heading, select } from "./dom.js";
import { notice, show } from "./states.js";
import { capital, spaced } from "./words.js";

const FIRST_COUNT = 12;
const MOST_COUNT = 96;
const TYPING_MILLISECONDS = 200;
const TIMES = [["", "Any time"], [20, "20 minutes"], [30, "30 minutes"], [60, "An hour"]];

export const choices = { text: "", health: 0.5, discovery: 0.5, course: "", minutes: "", k: FIRST_COUNT };

function ask(signal) {
  const { k, health, discovery, course, minutes } = choices;
  const text = choices.text.trim();
  const query = { user: cook.id, k, course: course || null, max_minutes: minutes || null };
  if (text) return call("POST", "search", { ...query, text }, signal);
  return call("POST", "recommendations", { ...query, health, discovery }, signal);
}

function summary(avoided) {
  const basis = cook.likes ? `From your ${cook.likes} like${cook.likes > 1 ? "s" : ""}.` : "Like a dish to make this list yours.";
  return h("p.summary", { role: "status" },
    choices.text.trim() ? `Best matches for “${choices.text.trim()}”.` : basis,
    avoided.length > 0
      ? [" Filtered for ", h("a", { href: "#you" }, avoided.map(spaced).join(", ")), "."]
      : [" ", h("a", { href: "#you" }, "No allergy or diet is known"), "."]);
}

export function listView(catalogue) {
  const results = h("section.results", { "aria-label": "Recipes" });
  const refresh = () =>
    show(results, async (signal) => {
      const { recipes, avoided, notes } = await ask(signal);
      if (!recipes.length) return notice("Nothing fits", `Try other words or fewer filters. ${notes.at(-1)}`);
      const more = recipes.length === choices.k && choices.k < MOST_COUNT;
      const onclick = () => choose({ k: choices.k + FIRST_COUNT });
      return [summary(avoided), cards(recipes, refresh), more && h("button.more", { onclick }, "Show more")];
    });

  let timer;
  function choose(changes, delay = 0) {
    Object.assign(choices, { k: FIRST_COUNT }, changes);
    for (const slider of Object.values(sliders)) slider.disabled = Boolean(choices.text.trim());
    clearTimeout(timer);
    timer = setTimeout(refresh, delay);
  }

  const search = h("input", {
    type: "search", value: choices.text, maxlength: 200, placeholder: "A dish or an ingredient",
    oninput: () => choose({ text: search.value }, TYPING_MILLISECONDS),
  });
  const sliders = {};
  function dial(name, low, high) {
    sliders[name] = h("input", {
      type: "range", min: 0, max: 1, step: 0.05, value: choices[name], "aria-label": capital(name),
      oninput: () => choose({ [name]: sliders[name].valueAsNumber }, TYPING_MILLISECONDS),
    });
    return h("label.field.wide", {}, h("span.ends", {}, h("span", {}, low), h("span", {}, high)), sliders[name]);
  }
  const dials = [dial("discovery", "Crowd-pleasers", "More my own"), dial("health", "Just taste", "Healthiest")];
  const courses = [["", "Any course"], ...catalogue.courses.map((name) => [name, capital(name)])];
  choose({});
  return {
    refresh,
    content: [
      heading("What to cook next"),
      h("div.controls", {},
        h("label.field.wide", {}, h("span", {}, "Search"), search),
        courses.length > 1 && select("Course", courses, choices.course, (course) => choose({ course })),
        catalogue.timed && select("Ready in", TIMES, choices.minutes, (minutes) => choose({ minutes })),
        dials),
      results,
    ],
  };
}
