// Draws search hits with the scores behind them.

import { openSection } from "../knowledge/section.js";
import { badge, bar, button, element } from "../shared/dom.js";
import { marked } from "../shared/marks.js";
import { session } from "../shared/session.js";
import { words } from "./words.js";

// A shorter text fits its three lines, and needs no stop for the keyboard.
const FOLDED_CHARS = 60;
const LEAST_ADJUSTMENT = 0.005;

/** The stages that ran. */
export const signalsOf = (hits) =>
  Object.keys(words.signals).filter((name) => hits.some((hit) => hit.signals[name] !== null));

export function drawHits(hits, search) {
  const names = signalsOf(hits);
  return hits.map((hit) => {
    const final = element("div.final", {}, element("dt", {}, words.score), element("dd", {}, hit.score.toFixed(2)));
    const scores =
      names.length > 0 &&
      element(
        "dl.scores",
        {},
        names.map((name) => signal(name, hit, hits)),
        final,
      );
    return element(
      "li.hit",
      {},
      content(hit, search),
      element("div", {}, scores, element("p.adjustments", {}, adjustments(hit.signals))),
    );
  });
}

function content(hit, { state, change, require }) {
  const title = hit.title || hit.id;
  const canFold = hit.text.length > FOLDED_CHARS || hit.text.includes("\n");
  const folding = canFold ? { tabIndex: 0, onfocus: ({ target }) => target.classList.add("open") } : {};
  return element(
    "div",
    {},
    element("h3", {}, marked(title, hit.highlights?.title)),
    element("span.origin", {}, hit.id.startsWith(hit.source) ? hit.id : `${hit.source} · ${hit.id}`),
    element("p.excerpt", folding, marked(hit.text, hit.highlights?.text)),
    element(
      "div.tags",
      {},
      hit.truncated && badge(words.cut, "warn"),
      hit.truncated && !session.isReadOnly && button(words.readAll, () => openSection(state.collection, hit), ".link"),
      tags(hit.metadata, require),
      button(words.similar, () => change({ similar: { id: hit.id, title } }), ".link"),
    ),
  );
}

function tags(metadata, require) {
  function tag(key, value, isInList) {
    const isScalar = typeof value !== "object";
    const properties = {
      type: "button",
      title: words.filterBy,
      disabled: !isScalar,
      onclick: () => require(key, value, isInList),
    };
    return element(
      "button.tag",
      properties,
      element("span.muted", {}, key),
      ` ${isScalar ? value : JSON.stringify(value)}`,
    );
  }
  return Object.entries(metadata)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([key, value]) => [value].flat().map((each) => tag(key, each, Array.isArray(value))));
}

function signal(name, hit, hits) {
  const value = hit.signals[name];
  const drawn = value === null ? "–" : [value.toFixed(name === "vector" ? 3 : 2), bar(share(name, value, hits))];
  return element(`div.${name}`, {}, element("dt", {}, words.signals[name]), element("dd", {}, drawn));
}

/** Keyword scores start at 0. The others have no natural floor, so their bars span the hits shown. */
function share(name, value, hits) {
  const values = hits.map((hit) => hit.signals[name]).filter((each) => each !== null);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (name === "keyword") return high > 0 ? value / high : 0;
  return high > low ? 0.1 + (0.9 * (value - low)) / (high - low) : 1;
}

function adjustments({ adjustments, distance_km: km, phrasing }) {
  const added = Object.entries(adjustments)
    .filter(([, value]) => Math.abs(value) >= LEAST_ADJUSTMENT)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, value]) => `${words.adjustments[name] ?? name} ${value > 0 ? "+" : "−"}${Math.abs(value).toFixed(2)}`);
  return [
    phrasing !== null && `${words.phrasing} ${phrasing.toFixed(3)}`,
    ...added,
    km !== null && `${km.toFixed(1)} km`,
  ]
    .filter(Boolean)
    .join("\n");
}
