// Fills a part of the page from the server, and says so when that is slow or fails.

import { button, element, fill, hint } from "./dom.js";
import { inReadersLanguage } from "./messages.js";
import { words } from "./words.js";

const PATIENCE_MS = 800;
const RETRY_MS = 3000;

/** Returns a function that shows what `load(signal)` gives. Each call cancels the one before. */
export function loader(place, load) {
  let running;
  let timer;
  async function refresh({ isRetry = false } = {}) {
    running?.abort();
    clearTimeout(timer);
    const { signal } = (running = new AbortController());
    place.ariaBusy = "true";
    // What is on screen answers an older request, so it does not stay for long.
    if (!isRetry) timer = setTimeout(() => fill(place, hint(words.loading)), PATIENCE_MS);
    const { content, error } = await load(signal).then(
      (content) => ({ content }),
      (error) => ({ error }),
    );
    if (signal.aborted) return;
    clearTimeout(timer);
    place.ariaBusy = "false";
    fill(place, error ? problem(error, refresh) : content);
    if (error?.mayPass) timer = setTimeout(() => place.isConnected && refresh({ isRetry: true }), RETRY_MS);
  }
  return refresh;
}

/** A new element that loads itself once. */
export function loaded(selector, load) {
  const place = element(selector);
  loader(place, load)();
  return place;
}

export function problem(error, retry) {
  const needsKey = [401, 403].includes(error.status);
  const mayWorkAgain = retry && !needsKey && ![400, 413].includes(error.status);
  return element(
    "div.error",
    { role: "alert" },
    element("p", {}, error.message, error.detail && element("small", {}, inReadersLanguage(error.detail))),
    needsKey && button(words.enterKey, () => window.dispatchEvent(new Event("key-wanted"))),
    mayWorkAgain && button(words.retry, () => retry()),
  );
}

/** The rows of a list's first page, and a button for the next. `load(token)` gives `{rows, next}`. */
export async function pages(load, token = "") {
  const { rows, next } = await load(token);
  const rest = element("div.rows");
  const showNext = loader(rest, () => pages(load, next));
  rest.append(button(words.more, () => showNext(), ".more"));
  return [rows, next && rest];
}
