// "Your diet", which is also a newcomer's first page: restrictions, a few likes, and their data.

import { call } from "./api.js";
import { cook } from "./cook.js";
import { download, fill, h, heading, toggle } from "./dom.js";
import { picture } from "./picture.js";
import { keepingFocus, notice, show, toast } from "./states.js";
import { capital, spaced, title } from "./words.js";

const STARTERS = 12;

/** Chips for one user's diet and allergens. `onChange` gets them as they were saved. */
export function restrictionsEditor(catalogue, userId, initial, onChange) {
  let restrictions = initial;
  const region = h("div");
  const error = h("p.error", { role: "alert" });

  async function change(kind, term, wanted) {
    try {
      restrictions = await cook.restrict(kind, term, wanted, userId);
    } catch (problem) {
      const text = `Not saved. ${problem.message}`;
      if (region.isConnected) fill(error, text);
      else toast(`${capital(spaced(term))}: ${text}`);
      return;
    }
    fill(error);
    keepingFocus(region, draw);
    onChange(restrictions);
  }

  function chips(legend, kind, offered) {
    const saved = restrictions[kind];
    const chip = (term) =>
      toggle("button.chip", capital(spaced(term)), saved.includes(term), (on) => change(kind, term, on));
    return h("fieldset", {}, h("legend", {}, legend), [...new Set([...offered, ...saved])].map(chip));
  }

  function draw() {
    const other = h("input", { placeholder: "Such as mushrooms", maxlength: 200, required: true });
    const onsubmit = (event) => {
      event.preventDefault();
      change("avoid", other.value.trim().toLowerCase(), true);
    };
    fill(region,
      chips(userId === cook.id ? "I eat" : "Eats", "diet", catalogue.diets),
      chips("Leave out", "avoid", catalogue.allergens),
      h("form.inline", { onsubmit }, h("label.field", {}, h("span", {}, "Anything else"), other), h("button", {}, "Add")),
      error);
  }

  draw();
  return region;
}

function starter(recipe) {
  const liked = cook.opinions.get(recipe.recipe_id) === 1;
  const label = [picture(recipe), h("span", {}, title(recipe))];
  return toggle("button.starter", label, liked, async (on, button) => {
    try {
      await cook.judge(recipe.recipe_id, Number(on));
      button.ariaPressed = on;
    } catch (error) {
      toast(`Not saved. ${error.message}`);
    }
  });
}

function ownData() {
  const failed = (error) => toast(error.message);
  async function save() {
    download(new Blob([JSON.stringify(await call("GET", cook.path), null, 2)]), "palate.json");
  }
  async function erase() {
    if (!confirm("Delete your likes, diet and allergens, and leave your household?")) return;
    await cook.erase();
    location.reload();
  }
  return h("p.own-data", {},
    h("button", { onclick: () => save().catch(failed) }, "Download my data"),
    h("button", { onclick: () => erase().catch(failed) }, "Delete my data"));
}

export function dietView(catalogue) {
  const starters = h("section", { "aria-label": "Dishes to pick from" });
  const refresh = () =>
    show(starters, async (signal) => {
      const query = { user: cook.id, repeats: true, k: STARTERS, health: 0, variety: 1 };
      const { recipes, notes } = await call("POST", "recommendations", query, signal);
      if (!recipes.length) return notice("No dish fits all of that", notes.at(-1));
      return h("div.starters", {}, recipes.map(starter));
    }, 4);
  refresh();
  return {
    content: [
      heading("Tell us how you eat", "Then pick a few dishes that you like. Your list starts from there."),
      h("div.split", {},
        h("div", {}, h("h2", {}, "1. Diet and allergens"), h("div.panel", {}, restrictionsEditor(catalogue, cook.id, cook.restrictions, refresh))),
        h("div", {},
          h("h2", {}, "2. A few favourites"),
          starters,
          h("p.onward", {}, h("a.primary", { href: "#for-you" }, "Show my recipes")))),
      ownData(),
    ],
  };
}
