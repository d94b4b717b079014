export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter(Boolean);

/** `element("p.hint", {title}, ...children)`. A string child becomes text, never markup. */
export function element(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  // Children first: a select takes its value from among its options.
  node.append(...present(children));
  if (classes.length) node.classList.add(...classes);
  return Object.assign(node, properties);
}

/** Replaces what `place` holds. If the keyboard was in there, it carries on from `place`. */
export function fill(place, ...children) {
  const hadFocus = place.contains(document.activeElement);
  place.replaceChildren(...present(children));
  if (hadFocus) focusOn(place);
}

export function focusOn(place) {
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
}

export const button = (label, onclick, style = "") => element(`button${style}`, { type: "button", onclick }, label);

export const hint = (...children) => element("div.hint", {}, children);

export const badge = (text, tone = "plain") => element(`span.badge.${tone}`, {}, text);

export const field = (label, control) => element("label.field", {}, element("span", {}, label), control);

/** `options(...)` of a select, from `[value, label]` pairs. */
export const options = (pairs) => pairs.map(([value, label]) => new Option(label, value));

export const viewHead = (title, help, ...controls) =>
  element("header.view-head", {}, element("div", {}, element("h2", {}, title), element("p.muted", {}, help)), controls);

/** A bar filled to `share`, from 0 to 1. */
export function bar(share) {
  const node = element("span.bar");
  node.style.setProperty("--share", share);
  return node;
}
