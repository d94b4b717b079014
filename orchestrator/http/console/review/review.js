// The Review view: the figures of some days, the budget and the webhook, and those days' conversations.

import { call, path } from "../shared/api.js";
import { element, viewHead } from "../shared/dom.js";
import { loaded, loader } from "../shared/loader.js";
import { drawChart } from "./chart.js";
import { conversationList } from "./conversations.js";
import { drawStatus } from "./status.js";
import { words } from "./words.js";

export function reviewView(assistant) {
  const address = path`v1/assistants/${assistant.name}`;
  const [since, until] = [words.since, words.until].map((ariaLabel) =>
    element("input", { type: "date", min: "2000-01-01", ariaLabel }),
  );
  const period = element("div.inline.period", {}, since, "–", until);
  const head = viewHead(words.title, "", period);
  const conversations = conversationList(assistant);
  const figures = element("div");

  const refresh = loader(figures, async (signal) => {
    conversations.view.hidden = true;
    if (until.value && since.value > until.value) throw new Error(words.backwards);
    const query = Object.entries({ since: since.value, until: until.value }).filter(([, date]) => date);
    const { days, timezone } = await call(`${address}/daily`, { query, signal });
    // The server knows which day it is for the assistant.
    const [first, last] = [days[0].date, days.at(-1).date];
    since.value ||= first;
    until.value ||= last;
    head.querySelector("p").textContent = words.help(timezone);
    conversations.show({ since: first, until: last }, timezone);
    return drawChart(days);
  });
  // A date that is still being typed is empty, or in the year 2.
  period.addEventListener("change", ({ target }) => target.value && target.validity.valid && refresh());
  refresh();

  const status = loaded("div.tiles", async (signal) => drawStatus(await call(`${address}/status`, { signal })));
  return element("div.view", {}, head, figures, status, conversations.view);
}
