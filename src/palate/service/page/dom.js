// Elements are only ever built from nodes and text, so nothing in a recipe can become markup.

/** `h("button.chip", {onclick, "aria-pressed": true}, "Vegan")`. Empty children are skipped. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** The address if it is a web address, and otherwise null. */
export function webAddress(text) {
  return /^https?:\/\//i.test(text ?? "") ? text : null;
}

export function toggle(selector, label, pressed, onChange, attributes = {}) {
  const button = h(selector, { type: "button", "aria-pressed": pressed, ...attributes }, label);
  button.addEventListener("click", (event) => onChange(button.ariaPressed !== "true", button, event));
  return button;
}

const DOUBLE_TAP = { milliseconds: 700, pixels: 30 };
let lastTap;

/** A second tap on the spot would undo the first, or hit what has moved up into its place. */
export function isSecondTap({ detail, clientX: x, clientY: y, timeStamp }) {
  const last = lastTap;
  lastTap = detail ? { x, y, timeStamp } : null; // A key press has no detail.
  return Boolean(last && lastTap) && timeStamp - last.timeStamp < DOUBLE_TAP.milliseconds &&
    Math.hypot(x - last.x, y - last.y) < DOUBLE_TAP.pixels;
}

export function select(label, choices, value, onChange) {
  const isOffered = choices.some(([each]) => String(each) === String(value));
  const options = [...choices, ...(isOffered ? [] : [[value, String(value)]])].map(([each, text]) =>
    h("option", { value: each, selected: String(each) === String(value) }, text));
  const onchange = (event) => onChange(event.target.value);
  return h("label.field", {}, h("span", {}, label), h("select", { onchange }, options));
}

export function heading(title, lead) {
  return h("div.heading", {}, h("h1", {}, title), lead && h("p", {}, lead));
}

export function download(file, name) {
  h("a", { href: URL.createObjectURL(file), download: name }).click();
}
