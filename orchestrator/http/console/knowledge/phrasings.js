// A section's phrasings. The pinned ones can be added and removed.

import { call } from "../shared/api.js";
import { element, fill } from "../shared/dom.js";
import { problem } from "../shared/loader.js";
import { words } from "./words.js";

export const PHRASING_CHARS = 300;

export const allPhrasings = (section) => Object.keys(words.kinds).flatMap((kind) => section[kind]);

export function phrasingsEditor(address, section, onChange) {
  const lists = element("div.stack");
  const outcome = element("div.outcome");
  const input = element("input", {
    required: true,
    maxLength: PHRASING_CHARS,
    ariaLabel: words.newPhrasing,
    placeholder: words.newPhrasing,
  });

  async function change(body) {
    try {
      show(await call(`${address}/pins`, { query: { id: section.id }, body }));
      fill(outcome);
      if (body.add) input.value = "";
      onChange();
    } catch (error) {
      fill(outcome, problem(error));
    }
  }
  function chip(text, isPinned) {
    const onclick = () => change({ remove: [text] });
    return element(
      "li.chip",
      {},
      text,
      isPinned && element("button.quiet", { type: "button", ariaLabel: words.unlink(text), onclick }, "×"),
    );
  }
  function show(current) {
    const kinds = Object.entries(words.kinds).filter(([kind]) => current[kind].length);
    const draw = ([kind, label]) =>
      element(
        "div",
        {},
        element("p.muted", {}, label),
        element(
          "ul.chips",
          {},
          current[kind].map((text) => chip(text, kind === "pinned_phrasings")),
        ),
      );
    fill(lists, kinds.map(draw));
  }
  function onsubmit(event) {
    event.preventDefault();
    change({ add: [input.value] });
  }

  show(section);
  const form = element("form.inline", { onsubmit }, input, element("button", {}, words.add));
  return element("section.stack.phrasings", {}, element("h3", {}, words.phrasings), lists, form, outcome);
}
