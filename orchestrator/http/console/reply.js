// Draws a finished reply: who spoke, the sources, the tokens and the time of each step.

import { bar, count, duration, element } from "./dom.js";

const TONES = { answered: "good", quoted: "good", not_found: "warn", needs_llm: "warn" };

export function drawReply(reply) {
  const badges = element(
    "header",
    {},
    element("strong.agent", {}, reply.agent),
    element(`span.badge.reason.${TONES[reply.reason] ?? "bad"}`, {}, reply.reason),
    reply.action !== "none" && element("span.badge.action", {}, `action: ${reply.action}`),
    reply.cached && element("span.badge", {}, "cached"),
  );
  return [
    badges,
    element("p.answer", { lang: "ko" }, reply.answer),
    ...[...Map.groupBy(reply.sources, ({ id }) => id).values()].map((cited) => source(cited, reply.answer)),
    element("footer", {}, steps(reply.timings_ms), tokens(reply.usage)),
  ];
}

/** One section with its quotes. It starts folded if the answer already shows them. */
function source(cited, answer) {
  const [{ id, title }] = cited;
  return element(
    "details.source",
    { lang: "ko", open: cited.some(({ quote }) => !answer.includes(quote)) },
    element("summary", {}, element("strong", {}, title), element("span.origin", {}, id)),
    ...cited.map(({ quote }) => element("blockquote", {}, quote)),
  );
}

function steps({ total, ...each }) {
  const rows = [...Object.entries(each), ["total", total]].map(([step, ms]) =>
    element("div", {}, element("dt", {}, step.replaceAll("_", " ")), element("dd", {}, bar(ms / total || 0), duration(ms))),
  );
  return element("dl.steps", {}, ...rows);
}

function tokens(usage) {
  const figures = {
    in: usage.input_tokens,
    "cache read": usage.cache_read_input_tokens,
    "cache write": usage.cache_creation_input_tokens,
    out: usage.output_tokens,
  };
  const parts = [
    count(usage.claude_calls, "Claude call"),
    `tokens: ${Object.entries(figures).map(([name, number]) => `${number.toLocaleString("en")} ${name}`).join(", ")}`,
    usage.cost_usd !== null && `$${usage.cost_usd.toFixed(4)}`,
  ];
  return element("p.tokens", {}, usage.claude_calls ? parts.filter(Boolean).join(" · ") : "No Claude call, no tokens");
}
