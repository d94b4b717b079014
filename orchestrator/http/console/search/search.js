// The Search view. What it shows follows from one saved state, so it survives a reload or a new key.

import { call, path } from "../shared/api.js";
import { element, fill, hint } from "../shared/dom.js";
import { loader } from "../shared/loader.js";
import { saved } from "../shared/saved.js";
import { collectionField } from "./collections.js";
import { filterRows } from "./filters.js";
import { drawResults } from "./results.js";
import { requestOf, settingControls, USUAL_SETTINGS } from "./settings.js";
import { suggestionLine } from "./suggestions.js";
import { words } from "./words.js";

// Reranking is far slower than a keystroke, so it waits for a pause.
const PAUSE_MS = { plain: 50, rerank: 250 };

const fresh = (collection) => ({ collection, filters: [], settings: { ...USUAL_SETTINGS }, similar: null, offset: 0 });
const stored = saved("search", { query: "", ...fresh("") });

export function searchView() {
  const state = stored.get();
  const input = element("input", {
    type: "search",
    ariaLabel: words.query,
    placeholder: words.placeholder,
    spellcheck: false,
    value: state.query,
  });
  const collection = collectionField(state.collection, () => prepare());
  const suggestions = suggestionLine((text) => {
    input.value = text;
    input.focus();
    change({ query: text, similar: null });
  });
  const notice = element("p.notice.warn", { role: "status" });
  const controls = element("div.stack");
  const results = element("div.results");
  // The collection's keys and filter rows, once they have loaded.
  let ready = null;

  const prepare = loader(controls, async (signal) => {
    ready = null;
    search();
    const before = collection.view.value || state.collection;
    await collection.update(signal);
    const name = collection.view.value;
    fill(notice, before && before !== name && words.dropped(before));
    if (name !== state.collection) Object.assign(state, fresh(name));
    if (!name) return hint(words.noCollection);
    const { keys } = await call(path`v1/collections/${name}/keys`, { signal });
    const filters = filterRows(state.filters, keys, change);
    ready = { keys, filters };
    change({ offset: state.offset });
    return [settingControls(state.settings, keys, change, filters.addBlank), filters.view];
  });

  const search = loader(results, async (signal) => {
    await new Promise((resolve) => setTimeout(resolve, state.settings.rerank ? PAUSE_MS.rerank : PAUSE_MS.plain));
    if (!ready || signal.aborted) return [];
    const { keys, filters } = ready;
    if (filters.hasFault()) return hint(words.mendFilter);
    const subject = state.similar ? { query: "", similar_to: state.similar.id } : { query: state.query.trim() };
    const body = {
      collection: state.collection,
      ...subject,
      ...requestOf(state.settings, keys),
      where: filters.where(),
      offset: state.offset,
      highlights: true,
    };
    suggestions.show(body, signal);
    if (!(body.query || body.similar_to || body.where || body.sort.length || body.near?.within_km))
      return hint(words.start);
    const start = performance.now();
    const result = await call("v1/search", { body, signal }).catch(async (error) => {
      if (error.status === 404) await followCollections();
      throw error;
    });
    return drawResults(result, { body, state, ms: performance.now() - start, change, require: filters.require });
  });

  function change(changes) {
    stored.set(Object.assign(state, { offset: 0 }, changes));
    search();
  }

  async function followCollections() {
    const before = collection.view.value;
    await collection.update();
    if (collection.view.value === before) return;
    await prepare();
    fill(notice, before && words.dropped(before));
  }

  function onsubmit(event) {
    event.preventDefault();
    (ready ? search : prepare)();
  }

  input.addEventListener("input", () => change({ query: input.value, similar: null }));
  // Collections come and go while the tab is in the background. A failure shows at the next search.
  window.onfocus = () => results.isConnected && followCollections().catch(() => {});
  prepare();
  // Without a submit button, Enter does nothing in a form of several fields.
  const submit = element("button", { hidden: true });
  const box = element("div", {}, element("div.query", {}, input, collection.view), suggestions.view);
  return element(
    "div.search",
    {},
    element("form", { autocomplete: "off", noValidate: true, onsubmit }, submit, box, notice, controls),
    results,
  );
}
