// A recipe's photo or, without one, a plate whose colours and garnish follow from its id.

import { h, webAddress } from "./dom.js";

const HUES = [28, 48, 68, 92, 128, 150, 12, 200];
const SAVOURY = { plate: "div.plate", hues: [45, 62, 80, 135], morsels: ["i.leaf", "i.round", "i.slice"] };
const SWEET = { plate: "div.plate.sweet", hues: [10, 65, 85], morsels: ["i.berry", "i.round", "i.cream"] };
const SWEET_COURSES = ["dessert", "bread", "breakfast", "drink"];
const MORSELS = 9;

function randomFrom(text) {
  let state = [...text].reduce((sum, letter) => Math.imul(sum, 31) + letter.codePointAt(0), 7);
  return () => {
    state = Math.imul(state ^ (state >>> 15), 2246822507) + 3266489909;
    return (state >>> 0) / 2 ** 32;
  };
}

export function picture(recipe) {
  const random = randomFrom(recipe.recipe_id);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const style = SWEET_COURSES.includes(recipe.course) ? SWEET : SAVOURY;
  const morsels = Array.from({ length: MORSELS }, (_, place) =>
    h(pick(style.morsels), {
      "--turn": `${place * 137.5 + random() * 25}deg`,
      "--reach": `${40 + Math.sqrt(place) * 43}%`,
    }));
  const plate = h(style.plate, { "--food": pick(style.hues), "--shift": `${pick([-55, 0, 55])}%` }, morsels);
  const src = webAddress(recipe.image_url);
  const onerror = (event) => event.target.remove();
  const photo = src && h("img", { alt: "", loading: "lazy", onerror, src });
  return h("div.picture", { "--hue": pick(HUES), "aria-hidden": true }, plate, photo);
}
