// "Your diet", which is also a newcomer's first page: restrictions, likes, and their data.

import { call } from "./api.js";
import { opener } from "./card.js";
import { cook } from "./cook.js";
import { download, fill, h, heading, isSecondTap, toggle } from "./dom.js";
import { obstacles } from "./obstacles.js";
import { picture } from "./picture.js";
import { keepingFocus, notice, show, toast } from "./states.js";
import { saveRestriction } from "./unsaved.js";
import { capital, spaced, title } from "./words.js";

const FEWEST_STARTERS = 12;
const MOST_STARTERS = 96;

/** Chips for one user's diet and allergens. `onChange` gets them as they were saved. */
export function restrictionsEditor(catalogue, userId, initial, onChange) {
  const region = h("div");
  const other = h("input", { placeholder: "Such as mushrooms", maxlength: 200, onchange: addTyped });

  async function change(kind, term, wanted) {
    const saved = await saveRestriction({ kind, term, wanted, userId });
    if (!saved) return;
    draw(saved);
    onChange(saved);
  }

  /** Also when the field is merely left, as whoever typed an allergy takes it to be known. */
  function addTyped() {
    const term = other.value.trim().toLowerCase();
    other.value = "";
    if (term) change("avoid", term, true);
  }

  function draw(restrictions) {
    function chips(legend, kind, offered) {
      const saved = restrictions[kind];
      const chip = (term) =>
        toggle("button.chip", capital(spaced(term)), saved.includes(term), (on, _, event) =>
          (isSecondTap(event) && !on) || change(kind, term, on));
      return h("fieldset", {}, h("legend", {}, legend), [...new Set([...offered, ...saved])].map(chip));
    }
    keepingFocus(region, () =>
      fill(region, chips(userId === cook.id ? "I eat" : "Eats", "diet", catalogue.diets), chips("Leave out", "avoid", catalogue.allergens)));
  }

  const onsubmit = (event) => {
    event.preventDefault();
    addTyped();
  };
  draw(initial);
  const form = h("form.inline.typed", { onsubmit }, h("label.field", {}, h("span", {}, "Anything else"), other), h("button", {}, "Add"));
  return { draw, content: [region, form] };
}

/** Save any allergy that is still in its field, before the field goes. */
export function saveTyped() {
  for (const form of document.querySelectorAll("form.typed")) form.requestSubmit();
}

async function judge(recipeId, opinion, onDone) {
  try {
    await cook.judge(recipeId, opinion);
    onDone();
  } catch (error) {
    toast(`Not saved. ${error.message}`);
  }
}

function starter(recipe, onChange) {
  const liked = cook.opinions.get(recipe.recipe_id) === 1;
  const label = [picture(recipe), h("span", {}, title(recipe))];
  return toggle("button.starter", label, liked, (on, button) =>
    judge(recipe.recipe_id, Number(on), () => {
      button.ariaPressed = on;
      onChange();
    }));
}

function opinions(feedback, onChange) {
  const item = (row) =>
    h("li", {}, opener(row),
      h("button.chip", { onclick: (event) => isSecondTap(event) || judge(row.recipe_id, 0, onChange), "aria-label": `Take back: ${title(row)}` }, "Take back"));
  return [[1, "Liked"], [-1, "Not for me"]].map(([opinion, name]) => {
    const rows = feedback.filter((row) => row.opinion === opinion).reverse();
    return rows.length > 0 && h("section.panel", { "aria-label": name }, h("h2", {}, name), h("ul.lines", {}, rows.map(item)));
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
  const judged = h("div.opinions");
  let count = Math.min(Math.max(FEWEST_STARTERS, catalogue.cuisines.length), MOST_STARTERS / 2);

  const showOpinions = () => show(judged, async (signal) => opinions((await call("GET", cook.path, undefined, signal)).feedback, refresh), 0);
  const showStarters = () =>
    show(starters, async (signal) => {
      const answer = await call("POST", "starters", { user: cook.id, k: count }, signal);
      if (!answer.recipes.length) return notice("No dish fits all of that", "", obstacles(answer));
      const onclick = () => {
        count += FEWEST_STARTERS;
        showStarters();
      };
      const hasMore = answer.next_offset !== null && count + FEWEST_STARTERS <= MOST_STARTERS;
      return [
        h("div.starters", {}, answer.recipes.map((recipe) => starter(recipe, showOpinions))),
        hasMore && h("button.more", { onclick }, "More dishes"),
      ];
    }, 4);

  const editor = restrictionsEditor(catalogue, cook.id, cook.restrictions, showStarters);
  function refresh() {
    editor.draw(cook.restrictions);
    showStarters();
    showOpinions();
  }
  refresh();
  return {
    refresh,
    sync: refresh,
    content: [
      heading("Tell us how you eat", "Then pick a few dishes that you like. Your list starts from there."),
      h("div.split", {},
        h("div", {}, h("h2", {}, "1. Diet and allergens"), h("div.panel", {}, editor.content)),
        h("div", {},
          h("h2", {}, "2. A few favourites"),
          starters,
          h("p.onward", {}, h("a.primary", { href: "#for-you" }, "Show my recipes")))),
      judged,
      ownData(),
    ],
  };
}
