// Health points, and the seven ranges drawn as bars.

import { h } from "./dom.js";
import { capital, HEALTH_CAVEAT } from "./words.js";

const GOALS = 7;

export function points({ health, health_known: known, estimated }) {
  const state = (place) => (place < health ? "met" : place < known ? "missed" : "unknown");
  const pips = Array.from({ length: GOALS }, (_, place) => h(`i.${state(place)}`));
  const goals = known < GOALS ? "known goals" : "health goals";
  const mark = estimated.length ? `, ${estimated.length < GOALS ? "partly " : ""}estimated` : "";
  const text = health === null ? "Health unknown" : `${health} of ${known} ${goals}${mark}`;
  return h("p.points", {}, h("span.pips", { "aria-hidden": true }, pips), text);
}

function bar({ criterion, status, value, unit, low, high, goal, estimated }) {
  const end = Math.max(low && high ? high * 1.35 : (high ?? low) * 2.5, (value ?? 0) * 1.06);
  const at = (amount) => `${(100 * amount) / end}%`;
  const range = { "--from": at(low ?? 0), "--to": at(high ?? end), "aria-hidden": true };
  const reading = value === null ? "unknown" : `${Number(value.toPrecision(3))}${unit.startsWith("%") ? "%" : ` ${unit}`}, ${status}${estimated ? ", estimated" : ""}`;
  return h(`li.${status}`, {},
    h("span", {}, h("b", {}, capital(criterion)), " ", h("small", {}, goal)),
    h("span.reading", {}, reading),
    h("div.bar", range, value !== null && h("i", { "--at": at(value) })));
}

export function ranges(verdicts, ...remarks) {
  const known = verdicts.filter(({ status }) => status !== "unknown").length;
  const met = verdicts.filter(({ status }) => status === "met").length;
  return [
    points({ health: known ? met : null, health_known: known, estimated: verdicts.filter((each) => each.estimated) }),
    h("ul.ranges", {}, verdicts.map(bar)),
    h("p.small", {}, [...remarks, HEALTH_CAVEAT].filter(Boolean).join(" ")),
  ];
}
