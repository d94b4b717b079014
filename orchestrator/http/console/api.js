// Paths are relative, so the console also works under a proxy's prefix.

const KEY = "chaja-key";

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => sessionStorage.setItem(KEY, key);
export const forgetKey = () => sessionStorage.removeItem(KEY);

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function send(path, body, signal) {
  const headers = hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {};
  const post = body && {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, { headers, signal, ...post }).catch(() => {
    throw new ApiError(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) window.dispatchEvent(new Event("key-refused"));
  // A proxy's error page is not JSON.
  const failure = await response.json().catch(() => null);
  throw new ApiError(response.status, failure?.error?.message ?? `HTTP ${response.status}`);
}

export const call = async (path, body, signal) => (await send(path, body, signal)).json();

/** Passes each piece of the answer to `onText`, and returns the whole reply. */
export async function streamReply(path, body, signal, onText) {
  const response = await send(path, { ...body, stream: true }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      const [, name, data] = event.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name === "delta") onText(JSON.parse(data).text);
      if (name === "done") return JSON.parse(data);
      if (name === "error") throw new ApiError(0, JSON.parse(data).error.message);
    }
  }
  throw new ApiError(0, "The reply was cut off.");
}
