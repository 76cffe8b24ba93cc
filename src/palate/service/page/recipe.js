// One recipe: ingredients, allergens, the seven ranges and healthier swaps.

import { leaveRecipe } from "./address.js";
import { call } from "./api.js";
import { cards, verdicts } from "./card.js";
import { cook } from "./cook.js";
import { fill, h, webAddress } from "./dom.js";
import { ranges } from "./health.js";
import { isSaidElsewhere } from "./obstacles.js";
import { picture } from "./picture.js";
import { show } from "./states.js";
import { unsavedTerms } from "./unsaved.js";
import { capital, duration, facts, servings, spaced, title, whole } from "./words.js";

const SWAPS = 3;
const NUTRIENTS = { sugars: "sugar_g", "saturated fat": "saturated_fat_g", sodium: "sodium_mg" };
const dialog = document.querySelector("#recipe");
let openId = null;
let draw;

dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (dialog.open || openId === null) return; // It was the address that closed it.
  openId = null;
  leaveRecipe();
});

/** What stands in the way for this cook, with the line that causes it. */
function warnings({ conflicts, unreadable }) {
  const conflict = ({ restriction, is_diet: isDiet, certain, source }) => {
    const food = spaced(restriction);
    const words = isDiet ? `${certain ? "Not" : "May not be"} ${food}` : `${certain ? "Has" : "May have"} ${food}, which you avoid`;
    return h("li", {}, h("b", {}, `${words}: `), source);
  };
  const { diet, avoid } = cook.restrictions;
  const unchecked = unreadable && diet.length + avoid.length > 0 && h("li", {}, h("b", {}, "Could not be checked against your diet: "), unreadable);
  const unsaved = unsavedTerms().map((term) => h("li", {}, h("b", {}, `Not checked for ${term}: `), "it could not be saved."));
  const items = [...conflicts.map(conflict), unchecked, ...unsaved].filter(Boolean);
  return items.length > 0 && h("ul.warning.conflicts", { role: "alert" }, items);
}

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
    return [recipes.length > 0 && cards(recipes), notes.filter((note) => !isSaidElsewhere(note)).map((note) => h("p.small", {}, note))];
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
        warnings(recipe),
        verdicts(recipe, onVerdict)),
      h("section", {},
        h("h2", {}, "Ingredients"),
        scaled && h("p.warning", {}, `${scaled.note}.`, isScaled && " These amounts are for your week. Any in the method are the original’s."),
        lines.length
          ? h("ul.lines", {}, lines.map((line) => h("li", {}, line)))
          : h("p.small", {}, "This recipe does not list them."),
        h("h2", {}, "Method"),
        recipe.instructions
          ? h("p.method", {}, recipe.instructions)
          : h("p.small", {}, href ? "The method is on the original page." : "This recipe came with no method, and no link to one."),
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

/** Make the dialog show this recipe or, for null, close it. */
export function showRecipe(id, scaled, onVerdict) {
  if (id === openId) return;
  openId = id;
  if (id === null) return dialog.close();
  const region = h("div");
  const close = h("button.close", { onclick: () => dialog.close() }, "Close");
  fill(dialog, close, region);
  if (!dialog.open) dialog.showModal();
  close.focus();
  dialog.scrollTop = 0;
  const path = `recipes/${encodeURIComponent(id)}?${new URLSearchParams({ user: cook.id })}`;
  draw = () => show(region, async (signal) => page(await call("GET", path, undefined, signal), scaled, onVerdict), 3);
  draw();
}

/** Check an open recipe again, as the cook's restrictions may have changed. */
export const refreshRecipe = () => openId !== null && draw();
