// How today's budget and the webhook stand.

import { bar, element } from "../shared/dom.js";
import { dollars, moment } from "../shared/format.js";
import { words } from "./words.js";

export const drawStatus = (status) => [budget(status), webhook(status.webhook)];

const note = (text) => text && element("small.muted", {}, text);

const tile = (style, label, value, ...rest) =>
  element(`div.card.figure.${style}`, {}, element("span", {}, label), element("strong", {}, value), rest);

function budget({
  daily_usd: limit,
  spent_today_usd: spent,
  budget_is_spent: isSpent,
  user_messages,
  user_window_seconds,
}) {
  return tile(
    isSpent ? "budget.bad" : "budget",
    words.budget,
    limit === null ? dollars(spent) : `${dollars(spent)} / ${dollars(limit)}`,
    limit === null ? note(words.noBudget) : bar(isSpent ? 1 : spent / limit),
    isSpent && note(words.budgetSpent),
    user_messages !== null && note(words.rateLimit(user_messages, user_window_seconds)),
  );
}

function webhook(backlog) {
  if (!backlog) return tile("webhook", words.webhook, words.noWebhook, note(words.noWebhookHelp));
  if (!backlog.waiting) return tile("webhook", words.webhook, words.delivered);
  const notes = [words.oldest(moment(backlog.oldest_at)), backlog.last_error].map(note);
  return tile(backlog.last_error ? "webhook.bad" : "webhook", words.webhook, words.waiting(backlog.waiting), notes);
}
