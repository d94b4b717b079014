// Stored conversations: the list, its export, and reading one.

import { drawQuestion, drawReply, reasonBadge } from "../chat/reply.js";
import { thumbIcon } from "../chat/thumbs.js";
import { words as chat } from "../chat/words.js";
import { call, download, path } from "../shared/api.js";
import { openDialog } from "../shared/dialog.js";
import { button, element, fill, hint, options } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { loaded, loader, pages, problem } from "../shared/loader.js";
import { words } from "./words.js";

// The browser reads the file after the click has returned.
const DOWNLOAD_MS = 60_000;

/** Returns its element, and `show(period, timezone)` to load it. */
export function conversationList(assistant) {
  const address = path`v1/assistants/${assistant.name}`;
  let period;
  let timezone;
  const choice = (ariaLabel, any, labels) =>
    element("select", { ariaLabel, onchange: () => refresh() }, options([["", any], ...Object.entries(labels)]));
  const reason = choice(words.reason, words.anyReason, chat.reasons);
  const feedback = choice(words.feedback, words.anyFeedback, chat.thumbs);
  const filter = () =>
    Object.entries({ ...period, reason: reason.value, feedback: feedback.value }).filter(([, value]) => value);

  const list = element("div.card.rows");
  const refresh = loader(list, (signal) =>
    pages(async (token) => {
      const page = await call(`${address}/conversations`, { query: [...filter(), ["page_token", token]], signal });
      const rows = page.conversations.map((line) => drawLine(assistant, line, timezone));
      return { rows: rows.length ? rows : hint(words.empty), next: page.next_page_token };
    }),
  );

  const outcome = element("div.outcome");
  async function save() {
    try {
      const href = URL.createObjectURL(await download(`${address}/export`, filter()));
      element("a", { href, download: `${assistant.name}-${period.since}-${period.until}.csv` }).click();
      setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
      fill(outcome);
    } catch (error) {
      fill(outcome, problem(error));
    }
  }

  const head = element(
    "header.inline",
    {},
    element("h3", {}, words.conversations),
    reason,
    feedback,
    button(words.export, save),
  );
  const view = element("section.stack.conversations", {}, head, outcome, list);
  function show(...given) {
    [period, timezone] = given;
    view.hidden = false;
    refresh();
  }
  return { view, show };
}

function drawLine(assistant, line, timezone) {
  const thumbs = ["up", "down"].filter((thumb) => line[`thumbs_${thumb}`]).map(thumbIcon);
  const content = [
    element("strong", {}, line.first_message),
    element("span.chips", {}, thumbs, Object.keys(line.reasons).map(reasonBadge)),
    element(
      "span.line",
      {},
      [moment(line.last_message_at, timezone), line.user_id, words.turns(line.turns)].join(" · "),
    ),
  ];
  return button(content, () => read(assistant, line, timezone), ".row");
}

function read(assistant, { id, user_id }, timezone) {
  function draw(message) {
    if (message.role === "user")
      return [element("small.muted.when", {}, moment(message.created_at, timezone)), drawQuestion(message.content)];
    // The thumb is the user's, so it is shown and cannot be changed.
    const thumb =
      message.feedback && element("span.inline", {}, thumbIcon(message.feedback), chat.thumbs[message.feedback]);
    return drawReply({ ...message, answer: message.content }, assistant, thumb);
  }
  const thread = loaded("div.thread", async (signal) => {
    const { messages } = await call(path`v1/assistants/${assistant.name}/conversations/${id}`, {
      query: { user_id },
      signal,
    });
    return messages.map(draw);
  });
  openDialog(words.conversationWith(user_id), thread);
}
