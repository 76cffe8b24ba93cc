// Why a list is empty or short, in a cook's words.

import { opener } from "./card.js";
import { h } from "./dom.js";
import { duration, spaced, whole } from "./words.js";

/** By the start of a filter's name: what is said of the dishes that it keeps off. */
const CAUSES = [
  [/^avoid (.+)/, (food) => `hidden because you avoid ${spaced(food)}`],
  [/^diet (.+)/, (diet) => `hidden for not being ${diet}`],
  [/^(unreadable|missing)/, () => "hidden because the ingredients could not be checked"],
  [/^max minutes (.+)/, (minutes) => `not ready in ${minutes} minutes`],
  [/^max calories=(.+)/, (kcal) => `over ${kcal} kcal`],
  [/^course (.+)/, () => "of another course"],
  [/^tag (.+)/, () => "of another cuisine"],
  [/^not (.+)/, (words) => `left out by “not ${words}”`],
  [/^exclude/, () => "marked Not for me"],
  [/(.+)/, (quality) => `not ${quality}`],
];

/** Notes that the page says in its own words, here or above a list. */
export const isSaidElsewhere = (note) => /^(User |The list is short|Of [\d,]+ recipes|There are [\d,]+ recipes|Understood as)/.test(note);

function obstacle({ filter, recipes: count, nearest_id: id, nearest_name: name, nearest_minutes: minutes }) {
  const [pattern, words] = CAUSES.find(([each]) => each.test(filter));
  const nearest = id && [" The nearest is ", opener({ recipe_id: id, name }), minutes && ` (${duration(minutes)})`, "."];
  return h("li", {}, `${whole(count)} ${count === 1 ? "dish is" : "dishes are"} ${words(pattern.exec(filter)[1])}.`, nearest);
}

export const obstacles = (answer) => answer.obstacles.length > 0 && h("ul.obstacles", {}, answer.obstacles.map(obstacle));
