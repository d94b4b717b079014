// The chat pane: the chosen assistant's thread, and the box to write in.

import { button, byId, element, fill, hint } from "../shared/dom.js";
import { saved } from "../shared/saved.js";
import { session } from "../shared/session.js";
import { editProfile } from "./profile.js";
import { Thread } from "./thread.js";
import { words } from "./words.js";

const threads = new Map();
const draft = saved("draft", "");
let thread;

const input = element("textarea", {
  rows: 1,
  ariaLabel: words.message,
  placeholder: words.placeholder,
  value: draft.get(),
  oninput: () => draft.set(input.value),
  onkeydown(event) {
    // An Enter that only finishes a Hangul syllable must not send. Safari marks it by key code alone.
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) send(event);
  },
});
const composer = element("form.composer", { onsubmit: send }, input, element("button.primary", {}, words.send));

export const focusMessage = () => input.focus();

export function showChat() {
  const { assistant } = session;
  byId("chat").ariaLabel = words.title;
  if (!assistant) return fill(byId("chat"), hint(words.noAssistant));
  if (!threads.has(assistant.name)) threads.set(assistant.name, new Thread(assistant));
  thread = threads.get(assistant.name);
  const head = element(
    "header.chat-head",
    {},
    element("h2", {}, words.title),
    assistant.takes_profile && button(words.profile, () => editProfile(assistant)),
    button(words.newChat, () => thread.clear()),
  );
  fill(byId("chat"), head, thread.view, composer);
  thread.scrollToLast();
}

async function send(event) {
  event.preventDefault();
  const message = input.value.trim();
  // On a touch screen, focus would raise the keyboard over the reply.
  if (!matchMedia("(pointer: coarse)").matches) focusMessage();
  if (!message || thread.isRunning) return;
  write("");
  if (await thread.ask(message)) return;
  write(input.value || message);
  if (document.activeElement === document.body) focusMessage();
}

function write(text) {
  input.value = text;
  draft.set(text);
}
