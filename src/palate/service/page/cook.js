// The person at this browser. Only a random id is kept here; the rest is on the server.

import { call } from "./api.js";

const ID = "palate.user";

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `web-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

export const cook = {
  id: localStorage.getItem(ID) ?? newId(),
  restrictions: { diet: [], avoid: [] },
  /** From a recipe's id to 1 for a like or -1 for a dislike. */
  opinions: new Map(),
  saving: Promise.resolve(),

  get path() {
    return `users/${encodeURIComponent(this.id)}`;
  },

  get likes() {
    return [...this.opinions.values()].filter((opinion) => opinion > 0).length;
  },

  async load() {
    localStorage.setItem(ID, this.id);
    const data = await call("GET", this.path);
    this.restrictions = data.restrictions;
    this.opinions = new Map(data.feedback.map((row) => [row.recipe_id, row.opinion]));
  },

  /** Changes are sent one at a time, so that two quick clicks cannot undo each other. */
  restrict(kind, term, wanted) {
    const save = async () => {
      const saved = (await call("GET", this.path)).restrictions; // Another tab may have added one.
      const others = saved[kind].filter((each) => each !== term);
      const next = { ...saved, [kind]: wanted ? [...others, term] : others };
      this.restrictions = await call("PUT", `${this.path}/restrictions`, next);
    };
    const saved = this.saving.then(save);
    this.saving = saved.catch(() => {});
    return saved;
  },

  /** An opinion of 0 takes back the earlier one. */
  async judge(recipeId, opinion) {
    const pair = { user_id: this.id, recipe_id: recipeId };
    if (opinion) await call("POST", "feedback", { ...pair, liked: opinion > 0 });
    else await call("DELETE", `feedback?${new URLSearchParams(pair)}`);
    this.opinions.set(recipeId, opinion);
  },

  async erase() {
    await call("DELETE", this.path);
    localStorage.clear();
  },
};
