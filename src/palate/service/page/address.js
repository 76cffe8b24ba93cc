// The page's address, such as "#for-you?q=soup&recipe=17": a view, its filters and an open recipe.

export function address() {
  const [view, ...query] = location.hash.split("?");
  return { view, params: new URLSearchParams(query.join("?")) };
}

/** The hash with some parameters changed. An empty one is left out. */
export function hashWith(changes, view = address().view) {
  const { params } = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value === "" || value === null) params.delete(name);
    else params.set(name, value);
  }
  return params.size ? `${view}?${params}` : view;
}

/** Change the address for a view that already shows the change. Back undoes it if it `isStep`. */
export function record(changes, isStep) {
  history[isStep ? "pushState" : "replaceState"](null, "", hashWith(changes));
  dispatchEvent(new Event("recorded"));
}

/** `scaled` has a week's `lines` for the recipe, and a `note` on them. */
export function visitRecipe(id, scaled) {
  const isOverView = !address().params.has("recipe");
  history.pushState({ scaled, isOverView }, "", hashWith({ recipe: id }));
  dispatchEvent(new Event("visit"));
}

export function leaveRecipe() {
  if (!address().params.has("recipe")) return;
  if (history.state?.isOverView) history.back();
  else {
    history.replaceState(null, "", hashWith({ recipe: null }));
    dispatchEvent(new Event("visit"));
  }
}
