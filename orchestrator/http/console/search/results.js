// A search's result: what the service made of the query, the counts, the hits and the way to the next page.

import { badge, button, element, hint } from "../shared/dom.js";
import { duration, number } from "../shared/format.js";
import { drawHits, signalsOf } from "./hits.js";
import { words } from "./words.js";

const FACET_VALUES = 8;

/** `search` has the request's `body`, the view's `state`, and `change` and `require` to alter them. */
export function drawResults(result, search) {
  const { similar } = search.state;
  return [
    element(
      "div.remarks",
      {},
      similar &&
        element(
          "div.inline",
          {},
          element("strong", {}, words.similarTo(similar.title)),
          button(words.back, () => search.change({ similar: null })),
        ),
      result.keywords_only && element("p.notice.warn", {}, words.keywordsOnly),
      result.unknown_keys.length > 0 && element("p.notice.warn", {}, words.unknownKeys(result.unknown_keys.join(", "))),
      Object.entries(result.facets).map(([key, values]) => values.length > 0 && facet(key, values, search)),
    ),
    head(result, search.ms),
    result.hits.length ? element("ol.hits", {}, drawHits(result.hits, search)) : hint(words.nothing),
    paging(result, search),
  ];
}

function head({ total, corrected_query: corrected, conditions, hits }, ms) {
  const summary = element(
    "p.chips",
    { role: "status" },
    element("strong.total", {}, words.total(total)),
    duration(ms),
    corrected && badge(words.corrected(corrected), "warn"),
    conditions.map(({ text }) => badge(words.obeyed(text), "good")),
  );
  const columns = signalsOf(hits).map((name) => element(`span.${name}`, {}, words.signals[name]));
  return element(
    "div.results-head",
    {},
    summary,
    columns.length > 0 &&
      element("div.scores", { ariaHidden: "true" }, columns, element("span.final", {}, words.score)),
  );
}

function facet(key, values, { require }) {
  const chip = ({ value, count }) =>
    button([`${value} `, element("span.muted", {}, number(count))], () => require(key, value), ".chip");
  return element(
    "div.chips.facet",
    { role: "group", ariaLabel: key },
    element("span.muted", {}, key),
    values.slice(0, FACET_VALUES).map(chip),
  );
}

function paging({ hits, total }, { body: { offset, top_k: size, matches_only: matchesOnly }, change }) {
  const end = offset + hits.length;
  const hasNext = hits.length === size && (end < total || !matchesOnly);
  function turn(label, to, isPossible) {
    function onclick({ target }) {
      target.closest(".pane").scrollTop = 0;
      change({ offset: Math.max(to, 0) });
    }
    return element("button", { type: "button", disabled: !isPossible, onclick }, label);
  }
  const range = hits.length > 0 && element("span.muted", {}, `${number(offset + 1)}–${number(end)}`);
  return (
    (offset > 0 || hasNext) &&
    element(
      "div.inline.paging",
      {},
      turn(words.previous, offset - size, offset > 0),
      range,
      turn(words.next, end, hasNext),
    )
  );
}
