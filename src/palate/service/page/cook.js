// The person at this browser. Only a random id is kept here; the rest is on the server.

import { call, key } from "./api.js";

const ID = "palate.user";
const CHANGED = "palate.changed";

export function newId(prefix) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `${prefix}-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

export const pathOf = (userId) => `users/${encodeURIComponent(userId)}`;

/** Tells this browser's other tabs, which hear of it as a "changed" event. */
export const announce = () => localStorage.setItem(CHANGED, newId("at"));

addEventListener("storage", (event) => {
  if (event.key === CHANGED) dispatchEvent(new Event("changed"));
  else if (event.key === ID && event.newValue && event.newValue !== cook.id) location.reload();
});

export const cook = {
  id: localStorage.getItem(ID) ?? newId("web"),
  restrictions: { diet: [], avoid: [] },
  /** From a recipe's id to 1 for a like or -1 for a dislike. */
  opinions: new Map(),
  hasHousehold: false,
  saving: Promise.resolve(),

  get path() {
    return pathOf(this.id);
  },

  get likes() {
    return [...this.opinions.values()].filter((opinion) => opinion > 0).length;
  },

  async load() {
    localStorage.setItem(ID, this.id);
    const data = await call("GET", this.path);
    this.restrictions = data.restrictions;
    this.opinions = new Map(data.feedback.map((row) => [row.recipe_id, row.opinion]));
    this.hasHousehold = data.household !== null;
  },

  /** Resolves to the user's restrictions. Changes are sent in order, so the last click wins. */
  restrict(kind, term, wanted, userId = this.id) {
    const save = async () => {
      const change = { [wanted ? "add" : "remove"]: { [kind]: [term] } };
      const restrictions = await call("PATCH", `${pathOf(userId)}/restrictions`, change);
      if (userId === this.id) this.restrictions = restrictions;
      announce();
      return restrictions;
    };
    const saved = this.saving.then(save);
    this.saving = saved.catch(() => {});
    return saved;
  },

  /** An opinion of 0 takes back the earlier one. */
  async judge(recipeId, opinion, listId) {
    const pair = { user_id: this.id, recipe_id: recipeId };
    if (opinion) await call("POST", "feedback", { ...pair, liked: opinion > 0, list_id: listId });
    else await call("DELETE", `feedback?${new URLSearchParams(pair)}`);
    this.opinions.set(recipeId, opinion);
    announce();
  },

  /** Use this device as another user, who gains the restrictions and opinions given on it. */
  async become(userId) {
    await this.load();
    await call("PATCH", `${pathOf(userId)}/restrictions`, { add: this.restrictions });
    for (const [recipe_id, opinion] of this.opinions) {
      const given = call("POST", "feedback", { user_id: userId, recipe_id, liked: opinion > 0 });
      await given.catch((error) => error.status === 404 || Promise.reject(error));
    }
    this.restart(userId);
  },

  async erase() {
    await call("DELETE", this.path);
    this.restart(newId("web"));
  },

  /** Forget all that this browser holds, but the key. */
  restart(userId) {
    const kept = key.get();
    localStorage.clear();
    if (kept) key.set(kept);
    this.id = userId;
    localStorage.setItem(ID, userId);
  },
};
