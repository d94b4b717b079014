// One assistant's turns. They are kept in the tab and sent as history, so the server stores no conversation.

import { path, streamReply } from "../shared/api.js";
import { button, element, hint } from "../shared/dom.js";
import { problem } from "../shared/loader.js";
import { saved } from "../shared/saved.js";
import { session } from "../shared/session.js";
import { profileOf } from "./profile.js";
import { drawQuestion, drawReply } from "./reply.js";
import { thumbButtons } from "./thumbs.js";
import { words } from "./words.js";

// More than a prompt holds, and well under the API's limits.
const HISTORY_TURNS = 15;
const KEPT_TURNS = 100;
const MARGIN_PX = 12;

export class Thread {
  view = element("div.thread.scroller", { role: "log" });
  #assistant;
  #turns;
  #running = null;

  constructor(assistant) {
    this.#assistant = assistant;
    this.#turns = saved(`thread-${assistant.name}`, []);
    this.#draw();
  }

  get isRunning() {
    return this.#running !== null;
  }

  /** Resolves to false if the message got no reply and should go back in the box. */
  async ask(message) {
    const running = (this.#running = new AbortController());
    const answer = element("p.answer.pending");
    const card = element(
      "article.reply",
      { ariaBusy: "true" },
      answer,
      button(words.stop, () => running.abort(), ".stop"),
    );
    this.view.querySelector(".hint")?.remove();
    this.view.append(drawQuestion(message), card);
    this.scrollToLast();
    try {
      const address = path`v1/assistants/${this.#assistant.name}/ask`;
      const body = { message, history: this.#history(), ...profileOf(this.#assistant) };
      const reply = await streamReply(address, body, running.signal, (text) => {
        answer.append(text);
        this.scrollToLast();
      });
      const turn = { message, reply, thumb: null };
      this.#turns.set([...this.#turns.get(), turn].slice(-KEPT_TURNS));
      card.replaceWith(this.#drawReply(turn));
      return true;
    } catch (error) {
      // Half an answer must not stand as if it were whole.
      card.replaceWith(
        element("article.reply", {}, running.signal.aborted ? element("p.muted", {}, words.stopped) : problem(error)),
      );
      return false;
    } finally {
      this.#running = null;
      this.scrollToLast();
    }
  }

  clear() {
    this.#running?.abort();
    this.#turns.set([]);
    this.#draw();
  }

  /** Never past the question: a long reply, such as emergency guidance, is read from its start. */
  scrollToLast() {
    this.view.scrollTop = (this.view.lastElementChild.previousElementSibling?.offsetTop ?? 0) - MARGIN_PX;
  }

  #history() {
    return this.#turns
      .get()
      .slice(-HISTORY_TURNS)
      .flatMap(({ message, reply }) => [
        { role: "user", content: message },
        { role: "assistant", content: reply.answer },
      ]);
  }

  #draw() {
    const turns = this.#turns.get().flatMap((turn) => [drawQuestion(turn.message), this.#drawReply(turn)]);
    const opening = hint(element("p", {}, words.opening), !session.hasClaude && element("small", {}, words.noClaude));
    this.view.replaceChildren(...(turns.length ? turns : [opening]));
  }

  #drawReply(turn) {
    const remember = (thumb) => {
      turn.thumb = thumb;
      this.#turns.set(this.#turns.get());
    };
    const thumbs = !session.isReadOnly && thumbButtons(this.#assistant, turn.reply.id, turn.thumb, remember);
    return drawReply(turn.reply, this.#assistant, thumbs);
  }
}
