// Completions of what is being typed. They stand in a line of their own, so they never cover a hit.

import { call } from "../shared/api.js";
import { button, element, fill } from "../shared/dom.js";
import { words } from "./words.js";

const OFFERED = 6;

export function suggestionLine(onPick) {
  const view = element("div.suggestions", { role: "group", ariaLabel: words.suggestions });
  async function show({ collection, query, where }, signal) {
    const body = { collection, query, where, top_k: OFFERED };
    // The search beside it meets the same failure, and reports it.
    const reply = query ? await call("v1/suggest", { body, signal }).catch(() => null) : null;
    if (signal.aborted) return;
    const texts = (reply?.suggestions ?? []).map(({ text }) => text).filter((text) => text !== query);
    fill(
      view,
      texts.map((text) => button(text, () => onPick(text), ".chip")),
    );
  }
  return { view, show };
}
