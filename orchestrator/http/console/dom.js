export const byId = (id) => document.getElementById(id);

/** `element("p.hint", {title}, ...children)`. A string child becomes text, never markup. */
export function element(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

/** A bar filled to `share`, from 0 to 1. */
export function bar(share) {
  const node = element("span.bar");
  node.style.setProperty("--share", share);
  return node;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`);
