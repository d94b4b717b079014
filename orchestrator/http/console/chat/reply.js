// Draws a finished reply: how it ended, its sources and, folded away, its tokens and the time of each step.

import { openSection } from "../knowledge/section.js";
import { badge, bar, button, element } from "../shared/dom.js";
import { dollars, duration, number } from "../shared/format.js";
import { words } from "./words.js";

const TONES = { answered: "good", quoted: "good", partial: "warn", not_found: "warn", needs_llm: "warn" };

export const reasonBadge = (reason) => badge(words.reasons[reason] ?? reason, `reason.${TONES[reason] ?? "bad"}`);

export const drawQuestion = (message) => element("p.question", {}, message);

/** A stored reply has no `usage`. */
export function drawReply(reply, assistant, feedback) {
  const head = element(
    "header",
    {},
    element("strong.agent", {}, reply.agent),
    reasonBadge(reply.reason),
    reply.action !== "none" && badge(reply.action === "contact_support" ? words.handOver : reply.action),
    reply.cached && badge(words.cached),
  );
  const sources = [...Map.groupBy(reply.sources, ({ id }) => id).values()];
  return element(
    "article.reply",
    {},
    head,
    element("p.answer", {}, reply.answer),
    sources.map((cited) => source(cited, reply.answer, assistant.collection)),
    (reply.usage || feedback) && element("footer", {}, reply.usage && details(reply), feedback),
  );
}

/** One section, with those of its quotes that the answer does not already show. */
function source(cited, answer, collection) {
  const [{ id, title }] = cited;
  const quotes = cited.map(({ quote }) => quote);
  const content = [
    element("span.name", {}, element("span.muted", {}, words.source), element("strong", {}, title || id)),
    quotes.filter((quote) => !answer.includes(quote)).map((quote) => element("q", {}, quote)),
  ];
  return button(content, () => openSection(collection, { id, title }, { quotes }), ".source");
}

function details({ usage, timings_ms: { total, ...steps } }) {
  const cost = usage.claude_calls > 0 && usage.cost_usd !== null && dollars(usage.cost_usd);
  const rows = [...Object.entries(steps), ["total", total]].map(([step, ms]) =>
    element(
      "div",
      {},
      element("dt", {}, step.replaceAll("_", " ")),
      element("dd", {}, bar(ms / total || 0), duration(ms)),
    ),
  );
  return element(
    "details",
    {},
    element("summary", {}, [words.details, duration(total), cost].filter(Boolean).join(" · ")),
    element("dl.steps", { lang: "en" }, rows),
    element("p.tokens", {}, tokens(usage)),
  );
}

function tokens(usage) {
  if (!usage.claude_calls) return words.noCalls;
  const figures = Object.entries(words.usage).map(([name, label]) => `${label} ${number(usage[name])}`);
  return `${words.calls(usage.claude_calls)} · ${words.tokens}: ${figures.join(", ")}`;
}
