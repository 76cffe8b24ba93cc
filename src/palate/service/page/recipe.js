// One recipe: ingredients, allergens, the seven ranges and healthier swaps.

import { call } from "./api.js";
import { cards, verdicts } from "./card.js";
import { cook } from "./cook.js";
import { fill, h, webAddress } from "./dom.js";
import { ranges } from "./health.js";
import { picture } from "./picture.js";
import { show } from "./states.js";
import { capital, duration, facts, servings, spaced, title, whole } from "./words.js";

const SWAPS = 3;
const NUTRIENTS = { sugars: "sugar_g", "saturated fat": "saturated_fat_g", sodium: "sodium_mg" };
const dialog = document.querySelector("#recipe");
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

function allergens({ allergens: findings, unreadable }) {
  const finding = ({ tag, certain, source }) =>
    h("li", {}, h("b", {}, `${certain ? "Contains" : "May contain"} ${spaced(tag)}`), ` ${source}`);
  return [
    h("ul.findings", {}, findings.map(finding)),
    unreadable && h("p.error", {}, `Not fully checked. ${capital(unreadable)}.`),
    h("p.small", {},
      !findings.length && !unreadable && "None was found in the recipe’s words. ",
      "Check the labels of what you buy."),
  ];
}

/** The lines behind each nutrient that is not known to be within its goal. */
function sources({ sources: byNutrient, criteria }) {
  const share = ({ line, share }) => `${line} (${Math.round(100 * share)}%)`;
  const items = criteria
    .filter(({ criterion, status }) => status !== "met" && byNutrient[NUTRIENTS[criterion]])
    .map(({ criterion }) =>
      h("li", {}, h("b", {}, capital(criterion)), " ", byNutrient[NUTRIENTS[criterion]].map(share).join("; ")));
  return items.length > 0 && [h("h2", {}, "Where it comes from, estimated"), h("ul.findings", {}, items)];
}

function swaps(recipe) {
  const region = h("div");
  const query = { user: cook.id, recipe: recipe.recipe_id, healthier: true, k: SWAPS };
  show(region, async (signal) => {
    const { recipes, notes } = await call("POST", "similar", query, signal);
    return [recipes.length > 0 && cards(recipes), notes.map((note) => h("p.small", {}, note))];
  }, SWAPS);
  return region;
}

function page(recipe, scaled, onVerdict) {
  const lines = scaled?.lines ?? recipe.ingredients;
  const isScaled = lines.join() !== recipe.ingredients.join();
  const { calories } = recipe.nutrients;
  const mark = recipe.estimated.includes("calories") ? "an estimated " : "";
  const energy = calories && recipe.per_serving && `${mark}${whole(calories)} kcal a serving`;
  const href = webAddress(recipe.url);
  const estimate = recipe.energy_estimated && "Energy is estimated from protein, carbohydrate and fat.";
  const high = recipe.red_lights.length > 0 && `One serving is high in ${recipe.red_lights.join(", ")}.`;
  return [
    picture(recipe),
    h("article", {},
      h("header", {},
        h("p.eyebrow", {}, facts(recipe.cuisine, recipe.course, duration(recipe.minutes), !isScaled && servings(recipe.servings), energy)),
        h("h1", {}, title(recipe)),
        verdicts(recipe, onVerdict)),
      h("section", {},
        h("h2", {}, "Ingredients"),
        scaled && h("p.warning", {}, `${scaled.note}.`, isScaled && " These amounts are for your week. Any in the method are the original’s."),
        lines.length
          ? h("ul.lines", {}, lines.map((line) => h("li", {}, line)))
          : h("p.small", {}, "This recipe does not list them."),
        recipe.instructions && [h("h2", {}, "Method"), h("p.method", {}, recipe.instructions)],
        href && h("p", {}, h("a", { href, target: "_blank", rel: "noopener noreferrer" }, "Open the original"))),
      h("section", {},
        h("h2", {}, "Health"),
        ranges(recipe.criteria, high, estimate),
        sources(recipe),
        h("h2", {}, "Allergens and food groups"),
        allergens(recipe)),
      h("section.swaps", {}, h("h2", {}, "Healthier swaps"), swaps(recipe))),
  ];
}

export function openRecipe({ id, scaled }, onVerdict) {
  const region = h("div");
  const close = h("button.close", { onclick: () => dialog.close() }, "Close");
  fill(dialog, close, region);
  if (!dialog.open) dialog.showModal();
  close.focus();
  dialog.scrollTop = 0;
  const path = `recipes/${encodeURIComponent(id)}`;
  show(region, async (signal) => page(await call("GET", path, undefined, signal), scaled, onVerdict), 3);
}
