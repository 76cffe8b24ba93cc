// How values are put into words.

export const HEALTH_CAVEAT =
  "These are WHO goals for a whole diet, not for one dish. Recipes give total and not free " +
  "sugars. This is not medical advice.";

export const spaced = (tag) => tag.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const title = (recipe) => recipe.name ?? `Recipe ${recipe.recipe_id}`;
export const whole = (amount) => Math.round(amount).toLocaleString("en");
export const facts = (...parts) => parts.filter(Boolean).join(" · ");
export const servings = (count) => count && `${count} serving${count === 1 ? "" : "s"}`;

export function duration(minutes) {
  if (!minutes) return null;
  return minutes < 120 ? `${whole(minutes)} min` : `${Math.round(minutes / 30) / 2} h`;
}

const GLYPHS = new Map([[0.25, "¼"], [0.5, "½"], [0.75, "¾"]]);

export function fraction(number) {
  const glyph = GLYPHS.get(number % 1);
  return glyph ? `${Math.floor(number) || ""}${glyph}` : String(number);
}

/** In the reader's own time zone, as YYYY-MM-DD. */
export const isoDate = (date) => new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 10);

export const dayOf = (date) =>
  new Date(`${date}T12:00`).toLocaleDateString("en-GB", { weekday: "long", day: "numeric", month: "short" });
