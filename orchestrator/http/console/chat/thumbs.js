import { call, path } from "../shared/api.js";
import { element, fill } from "../shared/dom.js";
import { problem } from "../shared/loader.js";
import { words } from "./words.js";

export const thumbIcon = (thumb) => element(`span.thumb.${thumb}`, { role: "img", ariaLabel: words.thumbs[thumb] });

/** Pressing the thumb that is set takes it back. */
export function thumbButtons(assistant, replyId, initial, onChange) {
  const outcome = element("div.outcome");
  const buttons = Object.keys(words.thumbs).map((value) =>
    element("button.quiet", { type: "button", value, title: words.thumbs[value], onclick: press }, thumbIcon(value)),
  );
  function show(thumb) {
    for (const each of buttons) each.ariaPressed = String(each.value === thumb);
  }
  async function press({ currentTarget: pressed }) {
    const thumb = pressed.ariaPressed === "true" ? null : pressed.value;
    try {
      await call(path`v1/assistants/${assistant.name}/replies/${replyId}/feedback`, { method: "PUT", body: { thumb } });
      fill(outcome);
      show(thumb);
      onChange(thumb);
    } catch (error) {
      fill(outcome, problem(error));
    }
  }
  show(initial);
  return [element("div.thumbs", {}, buttons), outcome];
}
