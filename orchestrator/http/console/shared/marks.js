// Marks stretches of a text. A span is `[start, end]` in code points, as the service counts them.

import { element } from "./dom.js";

export function marked(text, spans = []) {
  const points = [...text];
  const slice = (start, end) => points.slice(start, end).join("");
  const parts = [];
  let done = 0;
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (end <= done) continue;
    parts.push(slice(done, start), element("mark", {}, slice(Math.max(start, done), end)));
    done = end;
  }
  return [...parts, slice(done)];
}

/** Where a quote stands, however either is spaced. Null if it does not. */
export function spanOf(quote, text) {
  const letters = [...text].map((letter, at) => ({ letter, at })).filter(({ letter }) => letter.trim());
  const packed = letters.map(({ letter }) => letter).join("");
  const wanted = quote.replace(/\s/g, "");
  const found = wanted ? packed.indexOf(wanted) : -1;
  if (found < 0) return null;
  const first = [...packed.slice(0, found)].length;
  return [letters[first].at, letters[first + [...wanted].length - 1].at + 1];
}

/** The text, with the sentences that `other` lacks marked. */
export function markedAgainst(text, other) {
  const sentences = (whole) =>
    [...new Intl.Segmenter("ko", { granularity: "sentence" }).segment(whole)].map((each) => each.segment);
  const shared = new Set(sentences(other).map((sentence) => sentence.trim()));
  return sentences(text).map((each) => (!each.trim() || shared.has(each.trim()) ? each : element("mark", {}, each)));
}
