// "Household": who eats, and the link by which another device joins.

import { call } from "./api.js";
import { announce, cook, newId, pathOf } from "./cook.js";
import { restrictionsEditor } from "./diet.js";
import { fill, h, heading, select } from "./dom.js";
import { home } from "./home.js";
import { notice, show, toast } from "./states.js";
import { dayOf, spaced } from "./words.js";

export const JOIN = "#join=";
const APPETITES = [[0.5, "A small child’s"], [0.75, "Small"], [1, "Usual"], [1.25, "Large"], [1.5, "Very large"]];
/** Of the id of someone who was added by name, and may have no device of their own. */
const ADDED = "member";
const HISTORY_SHOWN = 21;

const memberPath = (userId) => `/members/${encodeURIComponent(userId)}`;
const failed = (error) => toast(`Not saved. ${error.message}`);
const nameInput = (attributes) => h("input", { maxlength: 60, required: true, ...attributes });

function nameForm(label, action, onName) {
  const name = nameInput({ pattern: ".*\\S.*" });
  const onsubmit = (event) => {
    event.preventDefault();
    onName(name.value.trim()).catch(failed);
  };
  return h("form.inline", { onsubmit }, h("label.field", {}, h("span", {}, label), name), h("button", {}, action));
}

function member({ user_id: id, name, appetite, restrictions }, catalogue, refresh) {
  const set = (fields) => home.change("PATCH", memberPath(id), fields).catch(failed);
  const isYou = id === cook.id;
  const summary = h("summary");
  const summarise = ({ diet, avoid }) =>
    fill(summary, `Diet and allergens: ${[...diet, ...avoid].map(spaced).join(", ") || "none known"}`);
  summarise(restrictions);

  async function remove() {
    if (!confirm(isYou ? "Leave this household?" : `Remove ${name ?? "this member"}? Their allergies will no longer apply.`)) return;
    await home.change("DELETE", memberPath(id));
    if (!isYou && id.startsWith(ADDED) && confirm("Also erase their diet, allergies and likes from the server?")) await call("DELETE", pathOf(id));
    refresh();
  }

  return h("li.panel.member", {},
    h("div.controls", {},
      h("label.field", {}, h("span", {}, isYou ? "Your name" : "Name"),
        nameInput({ value: name, onchange: (event) => set({ name: event.target.value.trim() || null }) })),
      select("Appetite", APPETITES, appetite, (value) => set({ appetite: value })),
      home.view.members.length > 1 && h("button", { onclick: () => remove().catch(failed) }, isYou ? "Leave" : "Remove")),
    h("details", {}, summary, restrictionsEditor(catalogue, id, restrictions, summarise).content));
}

function invitation({ household_id: id }) {
  const address = new URL(`${JOIN}${id}`, location).href;
  const link = h("input", { value: address, readonly: true, onfocus: () => link.select() });
  const copy = () => navigator.clipboard.writeText(address).then(() => toast("Copied."), () => link.focus());
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  return h("section.panel", {},
    h("h2", {}, "Add a device"),
    h("div.inline", {}, h("label.field", {}, h("span", {}, "Open this link on it"), link), navigator.clipboard && h("button", { onclick: copy }, "Copy")),
    h("p.small", {}, "It shares the week, the list and everyone’s allergies.",
      isLocal && " This address works only on this computer: for a phone, start palate with --host."));
}

function history(served) {
  const item = ({ date, name, cooked }) => h("li", {}, name, " ", h("small", {}, `${dayOf(date)}, ${cooked ? "cooked" : "planned"}`));
  return served.length > 0 &&
    h("section.panel", {}, h("h2", {}, "Earlier meals"), h("ul.lines", {}, served.slice(-HISTORY_SHOWN).reverse().map(item)));
}

export function householdView(catalogue) {
  const region = h("div");
  const add = (name) => home.change("PATCH", memberPath(newId(ADDED)), { name }).then(refresh);
  const refresh = () =>
    show(region, async () => {
      const view = await home.load();
      return h("div.split", {},
        h("div.stack", {}, invitation(view), history(view.history)),
        h("div.stack", {},
          h("ul.stack", {}, view.members.map((each) => member(each, catalogue, refresh))),
          nameForm("Someone else who eats", "Add", add)));
    }, 2);
  refresh();
  return { sync: refresh, content: [heading("Your household", "The week suits everyone here."), region] };
}

export function joinView() {
  const region = h("div");
  const path = `households/${encodeURIComponent(location.hash.slice(JOIN.length))}`;
  const enter = () => {
    announce();
    location.replace("#week");
  };
  const admit = (userId, fields) => call("PATCH", `${path}${memberPath(userId)}`, fields);

  /** Those who were added by name on this device have no other way in. */
  async function bringDependants() {
    const { household } = await call("GET", cook.path);
    for (const { user_id: id, ...fields } of household?.members ?? []) {
      if (id !== cook.id && id.startsWith(ADDED)) await admit(id, fields);
    }
  }

  const become = (userId) => bringDependants().then(() => cook.become(userId)).then(() => cook.load()).then(enter, failed);
  const join = (name) => bringDependants().then(() => admit(cook.id, { name })).then(enter);

  show(region, async (signal) => {
    const view = await call("GET", path, undefined, signal).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    if (!view) return notice("This link leads to no household", "It may be cut short, or the household deleted. Ask for it again.");
    if (view.members.some((each) => each.user_id === cook.id)) return enter();
    const existing = ({ user_id: id, name }, at) =>
      h("button", { onclick: () => become(id) }, `I am ${name ?? (at ? `member ${at + 1}` : "the one who set it up")}`);
    return h("div.panel.stack.join", {},
      h("h2", {}, "Who uses this device?"),
      view.members.map(existing),
      nameForm("Someone new", "Join", join),
      h("p.small", {}, "Likes, allergies and people that were added on this device come along. Its own week does not."));
  }, 1);
  return { content: [heading("Join a household"), region] };
}
