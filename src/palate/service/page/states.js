// Loading, empty and failed, shown alike in every view.

import { fill, h } from "./dom.js";

const TOAST_MILLISECONDS = 6000;
const requests = new WeakMap();
const toaster = document.querySelector("#toast");
let toastTimer;

// An Undo outlasts the dialog that it was shown in. "close" does not bubble, so it is captured.
addEventListener("close", () => document.body.append(toaster), { capture: true });

export function notice(title, text, action) {
  return h("div.notice", {}, h("h2", {}, title), text && h("p", {}, text), action);
}

export function failure(error, retry) {
  const again = h("button.primary", { onclick: retry }, "Try again");
  return h("div", { role: "alert" }, notice("That did not work", error.message, again));
}

export function toast(text, undo) {
  // An open dialog covers, and disables, all that is outside it.
  const host = document.querySelector("dialog[open]") ?? document.body;
  if (toaster.parentNode !== host) host.append(toaster);
  const onclick = () => {
    fill(toaster);
    undo();
  };
  fill(toaster, h("p", {}, text, undo && h("button", { onclick }, "Undo")));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(toaster), TOAST_MILLISECONDS);
}

/** Show what `make` resolves to. A later call for the same region wins over a slower, earlier one. */
export async function show(region, make, placeholders = 8) {
  requests.get(region)?.abort();
  const request = new AbortController();
  requests.set(region, request);
  region.ariaBusy = "true";
  if (!region.hasChildNodes()) {
    fill(region, h("div.cards", {}, Array.from({ length: placeholders }, () => h("div.skeleton"))));
  }
  const content = await make(request.signal).catch((error) =>
    failure(error, () => show(region, make, placeholders)));
  if (request.signal.aborted) return;
  keepingFocus(region, () => fill(region, content));
  region.ariaBusy = "false";
}

/** Someone on a keyboard stays at the same place in a region that is drawn again. */
export function keepingFocus(region, redraw) {
  const controls = () => [...region.querySelectorAll("button, a, input, select")];
  const place = controls().indexOf(document.activeElement);
  redraw();
  if (place >= 0) (controls()[place] ?? controls().at(-1))?.focus({ preventScroll: true });
}
