// A restriction that could not be saved is shown above every view, until it is saved or given up.

import { cook } from "./cook.js";
import { fill, h } from "./dom.js";
import { spaced } from "./words.js";

const UNSAVED = "palate.unsaved";
const banner = document.querySelector("#unsaved");

const read = () => JSON.parse(localStorage.getItem(UNSAVED)) ?? [];
const isSame = (one) => (other) => one.term === other.term && one.userId === other.userId;

const suggestion = ({ problem }) => problem?.match(/Did you mean '(.+?)'/)?.[1];

/** Saving a term also settles a mistyped one that the server took to mean it. */
function set(change, problem) {
  const isSettled = (each) => isSame(change)(each) || (!problem && isSame(change)({ ...each, term: suggestion(each) }));
  const others = read().filter((each) => !isSettled(each));
  localStorage.setItem(UNSAVED, JSON.stringify(problem ? [...others, { ...change, problem }] : others));
  showUnsaved();
}

/** Resolves to the user's restrictions, or to null if the change was not saved. */
export async function saveRestriction({ kind, term, wanted, userId }) {
  const change = { kind, term, wanted, userId };
  // It is noted first, in case the page is closed before the server answers.
  localStorage.setItem(UNSAVED, JSON.stringify([...read(), { ...change, problem: null }]));
  try {
    const restrictions = await cook.restrict(kind, term, wanted, userId);
    set(change, null);
    return restrictions;
  } catch (error) {
    set(change, error.message);
    return null;
  }
}

export function showUnsaved() {
  const retry = (change) => saveRestriction(change).then((saved) => saved && dispatchEvent(new Event("changed")));
  fill(banner, read().filter((each) => each.problem).map((change) =>
    h("p.warning", {},
      h("b", {}, `Not saved: ${change.wanted ? "" : "removing "}${spaced(change.term)}. `), `${change.problem} `,
      suggestion(change)
        ? h("button.chip", { onclick: () => retry({ ...change, term: suggestion(change) }) }, `Add ${suggestion(change)}`)
        : h("button.chip", { onclick: () => retry(change) }, "Try again"), " ",
      h("button.chip", { onclick: () => set(change, null) }, "Give up"))));
}

/** This cook's diets and allergens that the server does not know of. */
export const unsavedTerms = () => read().filter((each) => each.wanted && each.userId === cook.id).map((each) => spaced(each.term));

/** Send again what an earlier visit could not save. */
export const resendUnsaved = () => Promise.all(read().map(saveRestriction));
