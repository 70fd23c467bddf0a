// Making elements. Users' text only ever becomes text nodes and attribute values, never markup.
export const byId = (id) => document.getElementById(id);
export const embedded = (id) => JSON.parse(byId(id).textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") for (const entry of Object.entries(value)) node.style.setProperty(...entry);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

/** Replaces the node's children. Lists are flattened, and what is false, 0 or null is left out. */
export function put(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** Makes an element: `el("p.hint", {title: "…"}, children)`. False attributes and children are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, attributes, children);
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

/** Notes where the focus is in `node`, and returns a function that puts it back after `node` is redrawn. */
export function markFocus(node) {
  const place = [...node.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  const { key } = document.activeElement.dataset;
  return () => {
    if (place < 0) return;
    const now = [...node.querySelectorAll(FOCUSABLE)];
    const twin = (key && now.find((other) => other.dataset.key === key)) || now[place] || now.at(-1);
    twin?.focus({ preventScroll: true });
  };
}

/** As `put`, but the focus stays where it was. */
export function refill(node, ...children) {
  const refocus = markFocus(node);
  put(node, children);
  refocus();
}
