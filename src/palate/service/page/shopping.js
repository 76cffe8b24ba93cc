// "Shopping": the week's list by aisle. It is kept on the device, for a shop with no signal.

import { fill, h, heading } from "./dom.js";
import { home } from "./home.js";
import { failure, keepingFocus, notice } from "./states.js";
import { capital } from "./words.js";

const TO_CHECK = { Staples: "Staples: check the cupboard", "At home": "Already at home" };

function purchase(list, item, onTick) {
  const onchange = (event) => onTick(home.tick(list, item, event.target.checked));
  const box = h("input", { type: "checkbox", checked: list.bought.includes(item.name), onchange });
  return h("li", { title: item.lines.join("\n") },
    h("label", {}, box, h("span", {}, capital(item.name)), h("small", {}, item.amounts.join(" + "))));
}

export function aisles(list, onTick) {
  const groups = Map.groupBy(
    list.shopping.toSorted((one, other) => one.at_home - other.at_home),
    (item) => (item.at_home ? "At home" : item.aisle));
  return h("div.shopping", {}, [...groups].map(([name, items]) =>
    h("section", {}, h("h2", {}, TO_CHECK[name] ?? name), h("ul", {}, items.map((item) => purchase(list, item, onTick))))));
}

export function shoppingView(_catalogue, signal) {
  const region = h("div");
  const status = h("p.summary", { role: "status" }, "Checking for changes…");
  let drawn;

  function draw() {
    const { list } = home;
    const content = JSON.stringify({ ...list, checked: null });
    if (content === drawn) return;
    drawn = content;
    const empty = notice("No list yet", "It comes from your week.", h("a.primary", { href: "#week" }, "Plan the week"));
    keepingFocus(region, () => fill(region, list ? aisles(list, ticked) : empty));
  }

  function tell(error) {
    const { list } = home;
    if (!list) return fill(status);
    const left = list.shopping.filter((item) => !item.at_home && !list.bought.includes(item.name)).length;
    const when = new Date(list.checked).toLocaleString("en", { weekday: "long", hour: "numeric", minute: "2-digit" });
    const changes = !error && home.view?.week?.changes.length > 0 && [" ", h("a", { href: "#week" }, "Some meals have changed.")];
    fill(status, `For ${list.people}. ${left} left to tick.`, changes,
      error && h("b", {}, ` ${error.message} This is the list as of ${when}. Your ticks are kept, and will be sent.`));
  }

  function ticked(sent) {
    drawn = null;
    sent.then(() => tell(), tell);
  }

  async function refresh() {
    const error = await home.load().then(() => null, (problem) => problem);
    if (error && !home.list) {
      drawn = null;
      fill(region, failure(error, refresh));
    } else draw();
    tell(error);
  }

  if (home.list) draw();
  refresh();
  home.watch(refresh, signal);
  const print = h("button.print", { onclick: () => window.print() }, "Print");
  return { content: [h("div.titled", {}, heading("Shopping"), print), status, region] };
}
