// Search, rank and a streamed answer over HTTP. Needs Node 18 or later, and no packages.

const url = process.env.CHAJA_URL ?? "http://127.0.0.1:8080";

async function post(path, body) {
  const response = await fetch(url + path, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${process.env.CHAJA_API_KEY ?? ""}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(60_000),
  });
  if (!response.ok) throw new Error(`${response.status}: ${(await response.json()).error.message}`);
  return response;
}

async function* events(response) {
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (rest + text).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

const question = "택배 배송비는 누가 내나요?";
const found = await post("/v1/search", { collection: "barter-policy", query: question, top_k: 1 });
console.log("found:", (await found.json()).hits[0].title);

const items = [
  { id: "kettle", title: "전기 주전자" },
  { id: "chair", title: "접이식 캠핑 의자" },
];
const ranked = await post("/v1/rank", { query: "캠핑용품", items });
console.log("ranked:", ...(await ranked.json()).items.map((item) => item.id));

for await (const [name, data] of events(await post("/v1/assistants/support/ask", { message: question, stream: true }))) {
  if (name === "delta") process.stdout.write(data.text);
  // An app replaces the streamed text with data.answer, which is authoritative.
  if (name === "done") console.log(`\nreason: ${data.reason}, sources: ${data.sources.map((source) => source.id)}`);
  if (name === "error") throw new Error(data.error.message);
}
