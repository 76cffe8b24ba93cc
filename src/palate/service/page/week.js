// "Week": the household's meals, with re-rolls, pins and how the week fares as a whole.

import { call } from "./api.js";
import { opener } from "./card.js";
import { download, fill, h, heading, select, toggle } from "./dom.js";
import { ranges } from "./health.js";
import { home } from "./home.js";
import { aisles } from "./shopping.js";
import { failure, keepingFocus, notice, toast } from "./states.js";
import { dayOf, duration, facts, fraction, isoDate, spaced, title, whole } from "./words.js";

const MEALS = [["dinner", "Dinners"], ["lunch,dinner", "Lunch and dinner"], ["breakfast,lunch,dinner", "All three"]];
const ENERGIES = [1600, 1800, 2000, 2200, 2500, 2800].map((kcal) => [kcal, `${whole(kcal)} kcal`]);
const LEFTOVERS = [["", "When it suits"], [0, "Never"], [2, "Up to twice"], [3, "Up to three times"]];
const TIMES = [["", "Any time"], [30, "30 minutes"], [45, "45 minutes"], [60, "An hour"]];
const MOST_PEOPLE = 12;
const FIRST_PEOPLE = 2;

const isAt = (slot) => (other) => other.day === slot.day && other.meal === slot.meal;

/** How much of a dish to make, or when it was made. */
function cooking(dish, { dishes, days }) {
  const weekday = (day) => days[day - 1].weekday;
  if (dish.cooked_on) return `Leftovers from ${weekday(dish.cooked_on)}`;
  const later = dishes.find((other) => other.cooked_on === dish.day && other.recipe_id === dish.recipe_id);
  const batch = dish.batch === 1 ? "Cook as written" : `Cook × ${fraction(dish.batch)}`;
  const spare = dish.spare > 0 && `${fraction(dish.spare)} spare`;
  return facts(later ? `${batch}, for ${weekday(later.day)} too` : batch, spare);
}

function reason({ because, recipe_id: id, cooked_on: isLeftovers }) {
  if (!because || isLeftovers) return null;
  const liked = because.recipe_id === id ? "it" : because.name;
  return h("p.small", {}, `${home.nameOf(because.user_id)} liked ${liked}`);
}

function meal(main, { plan, cooked }, change) {
  const side = plan.dishes.find((dish) => dish.side && isAt(main)(dish));
  const open = (dish) => opener(dish, { lines: dish.ingredients, note: cooking(dish, plan) });
  const path = `/week/meals/${main.day}/${main.meal}`;
  let meant = `?${new URLSearchParams({ recipe_id: main.recipe_id })}`;
  const isCooked = cooked.some(isAt(main));
  const mark = (label, field, isOn) =>
    toggle("button.chip", label, isOn, (on) => change("PATCH", `${path}${meant}`, { [field]: on }), { "aria-label": `${label}: ${title(main)}` });
  function onclick() {
    change("POST", `${path}/reroll${meant}`);
    meant = ""; // A second click is for whatever the first one brings.
  }
  const reroll = { onclick, disabled: isCooked, "aria-label": `Re-roll: ${title(main)}` };
  return h("div.meal", {},
    h("p.eyebrow", {}, main.meal),
    h("h3", {}, open(main)),
    side && h("p.side", {}, "with ", open(side)),
    h("p.small", {}, facts(cooking(main, plan), !main.cooked_on && duration(main.minutes))),
    reason(main),
    h("div.verdicts", {}, h("button.chip", reroll, "Re-roll"), mark("Pin", "pinned", main.pinned), mark("Cooked", "cooked", isCooked)));
}

function day({ day: number, date, nutrients: { calories } }, week, change) {
  const dishes = week.plan.dishes.filter((dish) => dish.day === number);
  const mark = dishes.some((dish) => dish.estimated.includes("calories")) ? "An estimated " : "";
  const energy = calories === null ? "Energy unknown" : `${mark}${whole(calories)} kcal`;
  return h("li.day", {},
    h("header", {}, h("h2", {}, dayOf(date)), dishes.length > 0 && h("p.small", {}, energy)),
    dishes.length ? dishes.filter((dish) => !dish.side).map((dish) => meal(dish, week, change)) : h("p.meal.small", {}, "Nothing to cook"));
}

function restrictions({ members }) {
  const terms = [...new Set(members.flatMap(({ restrictions: { diet, avoid } }) => [...diet, ...avoid]))];
  if (terms.length) return h("p.summary", {}, "Filtered for ", h("a", { href: "#household" }, terms.map(spaced).join(", ")), ".");
  return h("p.warning", {},
    h("b", {}, "No allergy or diet is known here, so nothing is left out. "),
    h("a", { href: "#you" }, "Add yours"), ", or open your household’s link if it is set up on another device.");
}

function changes(week, change) {
  return week.changes.length > 0 && h("div.warning.changes", { role: "status" },
    h("ul", {}, week.changes.map((text) => h("li", {}, text))),
    h("button.chip", { onclick: () => change("DELETE", "/week/changes") }, "Got it"));
}

function days(week, change) {
  const { plan, obstacles } = week;
  if (!plan) return notice("No meal fits", obstacles.join(" "));
  const calendar = () => call("GET", `households/${home.view.household_id}/week.ics`).then((file) => download(file, "week.ics"));
  return [
    plan.days.at(-1).date < isoDate(new Date()) && h("p.warning", {}, "This week is over. New week plans the next, and rests these dishes."),
    h("ol.days", {}, plan.days.map((each) => day(each, week, change))),
    h("div.split", {},
      h("section.panel.nutrition", {}, h("h2", {}, "The week as a whole"), ranges(plan.goals)),
      h("section.panel.notes", {},
        h("h2", {}, "Notes"),
        h("ul.lines", {}, [...obstacles, ...plan.unmet, ...plan.notes].map((text) => h("li", {}, text))),
        h("p.own-data", {},
          h("button", { onclick: () => calendar().catch((error) => toast(error.message)) }, "Add to calendar"),
          h("button", { onclick: () => print() }, "Print")))),
  ];
}

function preferences({ preferences: saved, members }, catalogue, change) {
  const set = (name) => (value) => change("PATCH", "", { [name]: value === "" ? null : value });
  const counts = Array.from({ length: MOST_PEOPLE }, (_, at) => [at + 1, String(at + 1)]).slice(members.length - 1);
  const pantry = h("input", {
    value: saved.pantry.join(", "), maxlength: 1000, placeholder: "Spinach, half a cabbage",
    onchange: () => set("pantry")(pantry.value.split(",").map((food) => food.trim()).filter(Boolean)),
  });
  return [
    select("Meals", MEALS, saved.meals.join(), set("meals")),
    select("People", counts, Math.max(saved.people, members.length), set("people")),
    select("A whole day is", ENERGIES, saved.calories, set("calories")),
    select("Leftovers", LEFTOVERS, saved.leftovers ?? "", set("leftovers")),
    catalogue.timed && select("Weekday cooking", TIMES, saved.weekday_minutes ?? "", set("weekday_minutes")),
    h("label.field.wide", {}, h("span", {}, "To use up next"), pantry),
  ];
}

async function withWeek() {
  const view = await home.load();
  if (view.week) return view;
  if (view.members.length === 1 && view.preferences.people === 1) await home.change("PATCH", "", { people: FIRST_PEOPLE });
  return home.change("POST", "/week", { start: isoDate(new Date()), replaces: "none" });
}

export function weekView(catalogue, signal) {
  const region = h("div.week", { "aria-busy": true }, h("div.skeleton"));
  const controls = h("div.controls");
  const start = h("input", { type: "date", value: isoDate(new Date()), required: true });
  const undo = h("button", { hidden: true, onclick: () => change("POST", "/week/undo") }, "Undo new week");
  const drawn = {};
  let pending = 0;

  /** A part is left alone unless its data differ, as someone may be using it. */
  function redraw(part, name, data, content) {
    if (drawn[name] === JSON.stringify(data)) return;
    drawn[name] = JSON.stringify(data);
    keepingFocus(part, () => fill(part, content()));
  }

  function draw() {
    const { view } = home;
    const { week, members } = view;
    undo.hidden = !week.can_undo;
    redraw(controls, "controls", [view.preferences, members.length], () => preferences(view, catalogue, change));
    redraw(region, "week", [week, members], () => [
      restrictions(view), changes(week, change), days(week, change),
      home.list && h("div.on-paper", {}, aisles(home.list)),
    ]);
    region.ariaBusy = pending > 0;
  }

  async function change(method, path, body) {
    pending += 1;
    region.ariaBusy = true;
    try {
      await home.change(method, path, body);
    } catch (error) {
      drawn.controls = drawn.week = null;
      if (error.status === 422) refresh();
      toast(`Nothing was changed. ${error.message}`);
    }
    pending -= 1;
    if (home.view?.week) draw();
  }

  /** A week that cannot be checked is not shown, as an allergy may have been added. */
  const refresh = () => withWeek().then(draw, (error) => {
    drawn.week = null;
    region.ariaBusy = false;
    fill(region, failure(error, refresh), home.list && h("p.notice-link", {}, h("a", { href: "#shopping" }, "The shopping list is on this device")));
  });

  refresh();
  home.watch(refresh, signal);
  const onsubmit = (event) => {
    event.preventDefault();
    change("POST", "/week", { start: start.value, replaces: home.view?.week?.week_id });
  };
  return {
    refresh,
    content: [
      h("div.titled", {},
        heading("Your week", "Pin what you want to keep. Re-roll what you do not."),
        h("a.primary", { href: "#shopping" }, "Shopping list")),
      h("details.options", { open: matchMedia("(min-width: 56rem)").matches }, h("summary", {}, "Options"), controls),
      h("form.inline.new-week", { onsubmit }, h("label.field", {}, h("span", {}, "Starting"), start), h("button", {}, "New week"), undo),
      region,
    ],
  };
}
