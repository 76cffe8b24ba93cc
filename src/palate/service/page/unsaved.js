// A restriction that could not be saved is shown above every view, until it is saved or given up.

import { cook } from "./cook.js";
import { fill, h } from "./dom.js";
import { spaced } from "./words.js";

const UNSAVED = "palate.unsaved";
const banner = document.querySelector("#unsaved");

const read = () => JSON.parse(localStorage.getItem(UNSAVED)) ?? [];
const isSame = (one) => (other) => one.term === other.term && one.userId === other.userId;

function set(change, problem) {
  const others = read().filter((each) => !isSame(change)(each));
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
      h("button.chip", { onclick: () => retry(change) }, "Try again"), " ",
      h("button.chip", { onclick: () => set(change, null) }, "Give up"))));
}

/** Send again what an earlier visit left on its way. */
export const resendUnsaved = () => Promise.all(read().filter((each) => !each.problem).map(saveRestriction));
