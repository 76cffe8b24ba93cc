// The cook's household as the server last told of it, and the changes on their way there.

import { call } from "./api.js";
import { announce, cook } from "./cook.js";

const LIST = "palate.list";
const TICK = "palate.tick.";
const POLL_MILLISECONDS = 10000;
const BUSY = [409, 429];
const TRIES = 4;

let queue = Promise.resolve();
let waiting = 0;

const read = (name) => JSON.parse(localStorage.getItem(name));
const write = (name, value) => localStorage.setItem(name, JSON.stringify(value));

/** Each unsent tick has an entry of its own, so that two tabs cannot overwrite each other's. */
const unsent = () => Object.keys(localStorage).filter((name) => name.startsWith(TICK));

async function sendTicks() {
  for (const entry of unsent()) {
    const text = localStorage.getItem(entry);
    if (text === null) continue;
    const { household_id: id, ...tick } = JSON.parse(text);
    const isVoid = (error) => [404, 422].includes(error.status) || Promise.reject(error);
    await call("PUT", `households/${id}/week/ticks`, tick).catch(isVoid);
    const list = read(LIST);
    if (list) write(LIST, withTick(list, tick));
    if (localStorage.getItem(entry) === text) localStorage.removeItem(entry);
    announce();
  }
}

function withTick(list, { week_id: week, name, quantity, bought }) {
  if (list.week_id !== week) return list;
  const isEnough = quantity >= list.shopping.find((each) => each.name === name)?.quantity;
  return { ...list, bought: [...list.bought.filter((each) => each !== name), ...(bought && isEnough ? [name] : [])] };
}

function keepList({ household_id, week }) {
  if (!week?.plan) return localStorage.removeItem(LIST);
  const { week_id, bought, plan: { shopping, people } } = week;
  write(LIST, { household_id, week_id, shopping, people, bought, checked: Date.now() });
}

async function patiently(request, tries = TRIES) {
  try {
    return await request();
  } catch (error) {
    if (!BUSY.includes(error.status) || tries === 1) throw error;
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return patiently(request, tries - 1);
  }
}

/** Requests go one at a time, so that each counts and an older answer never replaces a newer. */
function enqueue(request) {
  waiting += 1;
  const done = queue.then(async () => {
    await cook.saving;
    await sendTicks();
    home.view = await patiently(request);
    keepList(home.view);
    return home.view;
  }).finally(() => {
    waiting -= 1;
  });
  queue = done.catch(() => {});
  return done;
}

export const home = {
  view: null,

  /** The server checks the week each time. A cook without a household gets one of their own. */
  load: () => enqueue(() => call("POST", "households", { user_id: cook.id })),

  change: (method, path, body) =>
    enqueue(async () => {
      const answer = await call(method, `households/${home.view.household_id}${path}`, body);
      announce();
      return answer ?? call("POST", "households", { user_id: cook.id });
    }),

  /** The shopping list on this device, with the ticks that have not reached the server. */
  get list() {
    const list = read(LIST);
    return list && unsent().map(read).filter(Boolean).reduce(withTick, list);
  },

  tick({ household_id, week_id }, { name, quantity }, bought) {
    write(`${TICK}${week_id}.${name}`, { household_id, week_id, name, quantity, bought });
    const sent = queue.then(sendTicks);
    queue = sent.catch(() => {});
    return sent;
  },

  /** Call `refresh` whenever the household may have changed elsewhere, until `signal` aborts. */
  watch(refresh, signal) {
    const look = () => document.hidden || waiting > 0 || refresh();
    for (const event of ["focus", "online"]) addEventListener(event, look, { signal });
    addEventListener("changed", () => refresh(), { signal });
    document.addEventListener("visibilitychange", look, { signal });
    const timer = setInterval(look, POLL_MILLISECONDS);
    signal.addEventListener("abort", () => clearInterval(timer));
  },

  nameOf(userId) {
    if (userId === cook.id) return "You";
    return this.view.members.find((member) => member.user_id === userId)?.name ?? "A member";
  },
};
