// Draws search hits with the scores behind them.

import { bar, element } from "./dom.js";
import { addFilter } from "./filters.js";

const SIGNALS = { keyword: "Keyword", vector: "Vector", rerank: "Rerank" };

export function drawHits(hits, query) {
  const words = [...new Set(query.match(/[\p{L}\p{N}]{2,}/gu))].sort((a, b) => b.length - a.length);
  const pattern = words.length ? new RegExp(`(${words.join("|")})`, "iu") : null;
  return hits.map((hit) =>
    element(
      "li.hit",
      {},
      element(
        "div.document",
        { lang: "ko" },
        element("h3", {}, ...marked(hit.title || hit.id, pattern)),
        element("span.origin", {}, origin(hit)),
        element("p.excerpt", { tabIndex: 0, onfocus: unfold }, ...marked(hit.text, pattern)),
        element("div.tags", {}, ...tags(hit.metadata)),
      ),
      element(
        "dl.scores",
        {},
        ...Object.keys(SIGNALS).map((name) => signal(name, hit, hits)),
        element("div.final", {}, element("dt", {}, "Score"), element("dd", {}, hit.score.toFixed(2))),
      ),
    ),
  );
}

const unfold = ({ target }) => target.classList.add("open");

function marked(text, pattern) {
  return pattern ? text.split(pattern).map((part, at) => (at % 2 ? element("mark", {}, part) : part)) : [text];
}

const origin = ({ id, source }) => (id.startsWith(source) ? id : `${source} · ${id}`);

function tags(metadata) {
  return Object.entries(metadata)
    .sort(([a], [b]) => a.localeCompare(b))
    .flatMap(([key, value]) =>
      Array.isArray(value) ? value.map((each) => tag(key, "$contains", each)) : [tag(key, "$eq", value)],
    );
}

function tag(key, operator, value) {
  const isScalar = typeof value !== "object";
  const onclick = () => addFilter(key, operator, value);
  return element(
    "button.tag",
    { type: "button", title: "Filter by this", disabled: !isScalar, onclick },
    element("span", {}, key),
    ` ${isScalar ? value : JSON.stringify(value)}`,
  );
}

function signal(name, hit, hits) {
  const value = hit.signals[name];
  const drawn = value === null ? ["–"] : [value.toFixed(name === "vector" ? 3 : 2), bar(share(name, value, hits))];
  return element(`div.${name}`, {}, element("dt", {}, SIGNALS[name]), element("dd", {}, ...drawn));
}

/** Keyword scores start at 0. The others have no natural floor, so their bars span the hits shown. */
function share(name, value, hits) {
  const values = hits.map((hit) => hit.signals[name]).filter((each) => each !== null);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (name === "keyword") return high > 0 ? value / high : 0;
  return high > low ? 0.1 + (0.9 * (value - low)) / (high - low) : 1;
}
