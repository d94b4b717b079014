// Paths are relative, so the console also works under a proxy's prefix.

import { words } from "./words.js";

const KEY = "chaja-key";
const USUAL_SECONDS = 30;
/** For calls that read a file, embed a lot or wait for Claude. */
export const LONG_SECONDS = 300;
// A stream sends a keep-alive every 10 s.
const SILENT_SECONDS = 60;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

/** What was seen with the key goes with it. */
export const forgetKey = () => sessionStorage.clear();

/** Keeps a key only if the server takes it, so a typo does not cost the working one. */
export async function tryKey(key) {
  if (!/^[!-~]+$/.test(key)) return false;
  try {
    await call("v1/assistants", { key });
  } catch (error) {
    if (error.status === 401) return false;
    throw error;
  }
  sessionStorage.setItem(KEY, key);
  return true;
}

/** Status 0 means that no whole response came. `detail` is the server's own account, in English. */
export class ApiError extends Error {
  constructor(status, message, detail = "") {
    super(message);
    Object.assign(this, { status, detail });
  }

  get mayPass() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

/** A tag for paths, which escapes each value: path`v1/assistants/${name}/ask`. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** The response's JSON, or null for a 204. A `body` or a `file` makes it a POST, unless `method` is given. */
export const call = (address, options = {}) =>
  exchange(address, options, (response) => (response.status === 204 ? null : response.json()));

export const download = (address, query) =>
  exchange(address, { query, seconds: LONG_SECONDS }, (response) => response.blob());

/** Passes each piece of the answer to `onText`, and returns the whole reply. */
export function streamReply(address, body, signal, onText) {
  const options = { body: { ...body, stream: true }, signal, seconds: SILENT_SECONDS };
  return exchange(address, options, async (response, restartClock) => {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      restartClock();
      const events = (rest + chunk.value).split("\n\n");
      rest = events.pop();
      for (const event of events) {
        const [, name, data] = event.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
        if (name === "delta") onText(JSON.parse(data).text);
        if (name === "done") return JSON.parse(data);
        if (name === "error") throw new ApiError(0, words.failed, JSON.parse(data).error.message);
      }
    }
    throw new ApiError(0, words.cutOff);
  });
}

async function exchange(address, { query = {}, signal, seconds = USUAL_SECONDS, ...options }, read) {
  const clock = new AbortController();
  let timer;
  function restartClock() {
    clearTimeout(timer);
    timer = setTimeout(() => clock.abort(), seconds * 1000);
  }
  const parameters = String(new URLSearchParams(query));
  restartClock();
  try {
    const response = await fetch(parameters ? `${address}?${parameters}` : address, {
      ...request(options),
      signal: AbortSignal.any([clock.signal, signal].filter(Boolean)),
    });
    if (response.status === 401 && !options.key) window.dispatchEvent(new Event("key-refused"));
    if (!response.ok) throw await refusal(response);
    return await read(response, restartClock);
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw new ApiError(0, clock.signal.aborted ? words.timedOut : words.unreachable);
  } finally {
    clearTimeout(timer);
  }
}

function request({ body, file, method = body || file ? "POST" : "GET", key = sessionStorage.getItem(KEY) }) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (body || file) headers["Content-Type"] = file ? "application/octet-stream" : "application/json";
  return { method, headers, body: file ?? JSON.stringify(body) };
}

async function refusal(response) {
  const { status } = response;
  // A proxy's error page is not JSON.
  const failure = await response.json().catch(() => null);
  const detail = status === 401 ? "" : (failure?.error?.message ?? `HTTP ${status}`);
  return new ApiError(status, words.failures[status] ?? words.failed, detail);
}
