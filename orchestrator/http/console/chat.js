// Each assistant has its own thread, kept in the page. The server stores no conversation for it.

import { streamReply } from "./api.js";
import { byId, element } from "./dom.js";
import { drawReply } from "./reply.js";

// More than a prompt holds, and well under the API's limits.
const HISTORY_MESSAGES = 30;
const MARGIN_PX = 12;

const composer = byId("composer");
const input = composer.elements.message;
const transcript = byId("transcript");
let thread;

export function showAssistants(assistants) {
  const choices = assistants.map((assistant, at) => {
    const own = newThread(assistant);
    if (at === 0) open(own);
    const radio = element("input", { type: "radio", name: "assistant", checked: at === 0, onchange: () => open(own) });
    return element("label", {}, radio, assistant.name);
  });
  byId("assistants").replaceChildren(...choices);
  composer.hidden = byId("new-chat").hidden = !assistants.length;
  if (!assistants.length) {
    transcript.replaceChildren(element("p.hint", {}, "There is no assistant. Start the server with --assistant FILE."));
  }
}

function newThread(assistant) {
  return { assistant, history: [], running: null, view: element("div.thread", {}, opening(assistant)) };
}

const opening = ({ name, collection }) => element("p.hint", {}, `${name} answers from ${collection}, and shows its sources.`);

function open(chosen) {
  thread = chosen;
  transcript.replaceChildren(thread.view);
  byId("context").hidden = !thread.assistant.takes_profile;
  byId("chat-error").textContent = "";
  showProgress();
}

function showProgress() {
  byId("send").hidden = Boolean(thread.running);
  byId("stop").hidden = !thread.running;
  // Never past the question: a long reply, such as emergency guidance, is read from its start.
  const question = thread.view.lastElementChild.previousElementSibling;
  transcript.scrollTop = (question?.offsetTop ?? 0) - MARGIN_PX;
}

function context() {
  if (!thread.assistant.takes_profile) return {};
  return { profile: JSON.parse(byId("profile").value.trim() || "null"), user_id: byId("user-id").value.trim() || null };
}

async function ask(own, body) {
  const answer = element("p.answer.pending", { lang: "ko" });
  const card = element("article.reply", { ariaBusy: "true" }, answer);
  own.view.querySelector(".hint")?.remove();
  own.view.append(element("p.question", { lang: "ko" }, body.message), card);
  const { signal } = (own.running = new AbortController());
  showProgress();
  try {
    const path = `v1/assistants/${encodeURIComponent(own.assistant.name)}/ask`;
    const reply = await streamReply(path, body, signal, (text) => {
      answer.append(text);
      showProgress();
    });
    card.replaceChildren(...drawReply(reply));
    own.history.push({ role: "user", content: body.message }, { role: "assistant", content: reply.answer });
  } catch (error) {
    // Half an answer must not stand as if it were whole.
    card.replaceChildren(signal.aborted ? element("p.stopped", {}, "Stopped.") : element("p.error", {}, error.message));
    if (!signal.aborted) input.value ||= body.message;
  }
  card.ariaBusy = "false";
  own.running = null;
  showProgress();
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  const message = input.value.trim();
  if (!message || !thread || thread.running) return;
  try {
    ask(thread, { message, history: thread.history.slice(-HISTORY_MESSAGES), ...context() });
    input.value = byId("chat-error").textContent = "";
  } catch (error) {
    byId("chat-error").textContent = `The profile is not valid JSON: ${error.message}`;
    byId("context").open = true;
  }
});
input.addEventListener("keydown", (event) => {
  // An Enter that only finishes a Hangul syllable must not send. Safari marks it by key code alone.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  composer.requestSubmit();
});
byId("stop").addEventListener("click", () => thread.running?.abort());
byId("new-chat").addEventListener("click", () => {
  if (!thread) return;
  thread.running?.abort();
  thread.history = [];
  thread.view.replaceChildren(opening(thread.assistant));
});
