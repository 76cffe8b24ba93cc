// A recipe in a list.

import { visitRecipe } from "./address.js";
import { cook } from "./cook.js";
import { h, isSecondTap, toggle } from "./dom.js";
import { points } from "./health.js";
import { picture } from "./picture.js";
import { toast } from "./states.js";
import { duration, facts, spaced, title } from "./words.js";

/** A button that opens a recipe. `scaled` is as for `visitRecipe`. */
export function opener(recipe, scaled) {
  return h("button.opener", { onclick: () => visitRecipe(recipe.recipe_id, scaled) }, title(recipe));
}

function allergens(recipe) {
  const line = (label, tags) =>
    tags.length > 0 && h("p", {}, h("b", {}, label), ` ${tags.map(spaced).join(", ")}`);
  return h("div.small", {},
    line("Contains", recipe.contains),
    line("May contain", recipe.may_contain),
    line("High in", recipe.red_lights),
    !recipe.ingredients_read && h("b", {}, "Some ingredients could not be checked."));
}

/** Like and dislike. `onChange` is called once the server has the opinion. */
export function verdicts(recipe, onChange) {
  const id = recipe.recipe_id;
  const choices = new Map([[1, "Like"], [-1, "Not for me"]]);
  const buttons = [...choices].map(([opinion, label]) =>
    toggle("button.chip", label, cook.opinions.get(id) === opinion, (on, _, event) => isSecondTap(event) || say(on ? opinion : 0), {
      "aria-label": `${label}: ${title(recipe)}`,
      value: opinion,
    }));

  async function say(opinion, isUndo) {
    const before = cook.opinions.get(id) ?? 0;
    try {
      await cook.judge(id, opinion, recipe.list_id);
    } catch (error) {
      toast(`Not saved. ${error.message}`);
      return;
    }
    for (const button of buttons) button.ariaPressed = Number(button.value) === opinion;
    if (opinion && !isUndo) toast(`${opinion > 0 ? "Liked" : "Hidden"}: ${title(recipe)}`, () => say(before, true));
    onChange();
  }

  return h("div.verdicts", {}, buttons);
}

export function card(recipe, onVerdict) {
  const isHidden = cook.opinions.get(recipe.recipe_id) === -1;
  return h(isHidden ? "li.card.hidden" : "li.card", {},
    picture(recipe),
    h("div.body", {},
      h("p.eyebrow", {}, facts(recipe.course, duration(recipe.minutes))),
      h("h3", {}, opener(recipe)),
      isHidden && h("p.error", {}, "You marked this Not for me."),
      h("p.reason", {}, recipe.reason),
      points(recipe),
      allergens(recipe),
      onVerdict && verdicts(recipe, onVerdict)));
}

export function cards(recipes, onVerdict) {
  return h("ul.cards", {}, recipes.map((recipe) => card(recipe, onVerdict)));
}
