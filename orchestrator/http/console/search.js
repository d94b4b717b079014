import { call } from "./api.js";
import { byId, count, duration, element } from "./dom.js";
import { addFilter, clearFilters, currentFilter, suggestKeys } from "./filters.js";
import { drawHits } from "./hits.js";

// Reranking is far slower than a keystroke, so it waits for a pause.
const PAUSE_MS = { plain: 50, rerank: 250 };
const START_HINT = "Type a word or a question. Each hit shows the scores behind its place.";

const form = byId("search-form");
const fields = form.elements;
let timer;
let running;

export function showCollections(collections, preferred) {
  const options = collections.map(
    ({ name, documents }) => new Option(`${name} (${documents.toLocaleString("en")})`, name, false, name === preferred),
  );
  setCollectionField(element("select", {}, ...options));
}

export function allowAnyCollection(preferred = "") {
  setCollectionField(element("input", { value: preferred, placeholder: "Collection" }));
}

function setCollectionField(field) {
  fields.collection.replaceWith(Object.assign(field, { name: "collection", ariaLabel: "Collection" }));
  schedule();
}

function schedule() {
  clearTimeout(timer);
  running?.abort();
  byId("results").ariaBusy = "true";
  timer = setTimeout(search, fields.rerank.checked ? PAUSE_MS.rerank : PAUSE_MS.plain);
}

async function search() {
  const query = fields.query.value.trim();
  const collection = fields.collection.value;
  if (!collection) return show({ hint: "There is no collection to search. Add one with: chaja index PATH --collection NAME" });
  if (!query) return show({ hint: START_HINT });
  const body = {
    collection,
    query,
    top_k: Number(fields.top_k.value),
    where: currentFilter(),
    mode: fields.mode.value,
    rerank: fields.rerank.checked,
    dynamic_top_k: fields.dynamic_top_k.checked,
  };
  const { signal } = (running = new AbortController());
  const start = performance.now();
  try {
    const { hits, corrected_query: corrected } = await call("v1/search", body, signal);
    const summary = `${count(hits.length, "hit")} in ${duration(performance.now() - start)}`;
    suggestKeys(hits);
    show({
      rows: drawHits(hits, corrected || query),
      summary: corrected ? `${summary}, for “${corrected}”` : summary,
      hint: hits.length ? "" : "Nothing matches.",
    });
  } catch (error) {
    if (!signal.aborted) show({ error: error.message });
  }
}

function show({ rows = [], summary = "", hint = "", error = "" }) {
  byId("hits").replaceChildren(...rows);
  byId("search-summary").textContent = summary;
  byId("search-hint").textContent = hint;
  byId("search-error").textContent = error;
  Object.assign(byId("results"), { ariaBusy: "false", scrollTop: 0 });
}

form.addEventListener("input", ({ target }) => {
  if (target.name === "collection") clearFilters();
  schedule();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  schedule();
});
byId("add-filter").addEventListener("click", () => addFilter());
