// "Week": a plan with re-roll and pins, its nutrition and its shopping list.

import { call } from "./api.js";
import { opener } from "./card.js";
import { cook } from "./cook.js";
import { h, heading, select, toggle } from "./dom.js";
import { ranges } from "./health.js";
import { choices } from "./list.js";
import { show, toast } from "./states.js";
import { duration, facts, servings, spaced, title, whole } from "./words.js";

const SAVED = "palate.week";
const MEALS = [["dinner", "Dinners"], ["lunch,dinner", "Lunch and dinner"], ["breakfast,lunch,dinner", "All three"]];
const ENERGIES = [1600, 1800, 2000, 2200, 2500, 2800].map((kcal) => [kcal, `${whole(kcal)} kcal`]);
const PEOPLE = [1, 2, 3, 4, 5, 6].map((count) => [count, String(count)]);
const REMEMBERED_REJECTS = 50;

/** Kept in the browser, so that the week is the same in the shop as it was at home. */
const week = {
  meals: "dinner", calories: 2000, people: 2, seed: 0, plan: null, diet: null, pinned: [], rejected: [],
  bought: [],
  ...JSON.parse(localStorage.getItem(SAVED)),
};
const save = () => localStorage.setItem(SAVED, JSON.stringify(week));
const slot = (dish) => `${dish.day}:${dish.meal}`;
const isPinned = (dish) => week.pinned.includes(slot(dish));
const mains = () => week.plan?.dishes.filter((dish) => !dish.side) ?? [];
const sideOf = (main) => week.plan.dishes.find((dish) => dish.side && slot(dish) === slot(main));

function pin(main) {
  const { day, meal, recipe_id: recipe, servings } = main;
  const side = sideOf(main);
  return { day, meal, recipe, servings, ...(side && { side: side.recipe_id, side_servings: side.servings }) };
}

const dishesOf = (main) => [main, sideOf(main)].filter(Boolean);

/** Which of these recipes the catalogue no longer has. */
async function goneOf(ids, signal) {
  const isGone = (id) =>
    call("GET", `recipes/${encodeURIComponent(id)}`, undefined, signal).then(() => false, (error) => error.status === 404);
  const gone = await Promise.all(ids.map(isGone));
  return ids.filter((_, place) => gone[place]);
}

/** A meal is not kept once the cook has hidden it, or the catalogue has lost it. */
async function replan(keeps, signal, gone = []) {
  const { meals, calories, people, seed, rejected } = week;
  const isWelcome = ({ recipe_id: id }) => !gone.includes(id) && cook.opinions.get(id) !== -1;
  const kept = mains().filter((main) => meals.includes(main.meal) && keeps(main) && dishesOf(main).every(isWelcome));
  const exclude = rejected.filter((id) => !gone.includes(id) && !kept.some((dish) => dish.recipe_id === id));
  const query = { user: cook.id, health: choices.health, meals, calories, people, seed, exclude };
  try {
    week.plan = await call("POST", "plans", { ...query, pins: kept.map(pin) }, signal);
  } catch (error) {
    const named = [...exclude, ...kept.flatMap(dishesOf).map((dish) => dish.recipe_id)];
    const lost = error.status === 422 ? await goneOf(named, signal) : [];
    if (!lost.length) throw error;
    return replan(keeps, signal, [...gone, ...lost]);
  }
  week.pinned = kept.filter(isPinned).map(slot);
  week.diet = JSON.stringify(cook.restrictions);
  save();
}

function meal(main, reroll) {
  const side = sideOf(main);
  const setPin = (on, button) => {
    week.pinned = [...week.pinned.filter((each) => each !== slot(main)), ...(on ? [slot(main)] : [])];
    button.ariaPressed = on;
    save();
  };
  return h("div.meal", {},
    h("p.eyebrow", {}, main.meal),
    h("h3", {}, opener(main)),
    side && h("p.side", {}, "with ", opener(side)),
    h("p.small", {}, facts(`${servings(main.servings)} each`, duration(main.minutes))),
    h("div.verdicts", {},
      h("button.chip", { onclick: () => reroll(main), "aria-label": `Re-roll: ${title(main)}` }, "Re-roll"),
      toggle("button.chip", "Pin", isPinned(main), setPin, { "aria-label": `Pin: ${title(main)}` })));
}

function day({ day: number, weekday, nutrients: { calories }, target }, reroll) {
  const isEstimate = week.plan.dishes.some((dish) => dish.day === number && dish.estimated?.includes("calories"));
  const energy = calories === null ? "Energy unknown" : `${isEstimate ? "An estimated " : ""}${whole(calories)} of ${whole(target)} kcal`;
  return h("li.day", {},
    h("header", {}, h("h2", {}, weekday), h("p.small", {}, energy)),
    mains().filter((dish) => dish.day === number).map((dish) => meal(dish, reroll)));
}

/** A tick is for one amount, so it lapses when a changed plan needs another. */
function purchase({ name, amounts, lines }) {
  const amount = amounts.join(" + ");
  const item = `${name}: ${amount}`;
  const onchange = (event) => {
    week.bought = [...week.bought.filter((each) => each !== item), ...(event.target.checked ? [item] : [])];
    save();
  };
  const box = h("input", { type: "checkbox", checked: week.bought.includes(item), onchange });
  return h("li", { title: lines.join("\n") }, h("label", {}, box, h("span", {}, name), h("small", {}, amount)));
}

function shopping({ shopping: purchases, people }) {
  return h("section.panel.shopping", {},
    h("header", {}, h("h2", {}, `Shopping for ${people}`), h("button", { onclick: () => print() }, "Print")),
    h("ul", {}, purchases.map(purchase)));
}

export function weekView() {
  const region = h("div.week");
  const draw = () => [
    week.plan.avoided.length > 0 &&
      h("p.summary", {}, "Filtered for ", h("a", { href: "#you" }, week.plan.avoided.map(spaced).join(", ")), "."),
    h("ol.days", {}, week.plan.days.map((each) => day(each, reroll))),
    h("div.split", {},
      h("section.panel.nutrition", {}, h("h2", {}, "The week as a whole"), ranges(week.plan.goals, ...week.plan.unmet)),
      shopping(week.plan)),
  ];
  const update = (changes, keeps = isPinned) => {
    Object.assign(week, changes);
    return show(region, (signal) => replan(keeps, signal).then(draw), 7);
  };

  function reroll(main) {
    const before = week.rejected;
    week.rejected = [...before, main.recipe_id].slice(-REMEMBERED_REJECTS);
    show(region, async (signal) => {
      await replan((dish) => slot(dish) !== slot(main), signal).catch((error) => {
        week.rejected = before;
        if (!signal.aborted) toast(error.message);
      });
      return draw();
    });
  }

  // A plan that was made under another diet is never shown, pins and all.
  if (week.plan && week.diet === JSON.stringify(cook.restrictions)) show(region, async () => draw());
  else update({ plan: null, rejected: [] });
  return {
    content: [
      heading("Your week", "Pin what you want to keep. Re-roll what you do not."),
      h("div.controls", {},
        select("Meals", MEALS, week.meals, (meals) => update({ meals })),
        select("A whole day is", ENERGIES, week.calories, (calories) => update({ calories })),
        select("People", PEOPLE, week.people, (people) => update({ people }, () => true)),
        h("button.primary", { onclick: () => update({ seed: week.seed + 1, rejected: [], bought: [] }) }, "New week")),
      region,
    ],
  };
}
