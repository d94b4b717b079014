// Upsert, a filtered search and a metadata update over gRPC. Run `npm install` in this folder first.

import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";
import { fromStruct, toStruct } from "./structs.mjs";

const proto = fileURLToPath(new URL("../../../protos/chaja/v1/retrieval.proto", import.meta.url));
// Fields are in camelCase here (topK), and one that is misspelt is dropped without an error.
const { chaja } = grpc.loadPackageDefinition(loader.loadSync(proto, { defaults: true }));
const client = new chaja.v1.Retrieval(process.env.CHAJA_TARGET ?? "127.0.0.1:50051", grpc.credentials.createInsecure());
const headers = new grpc.Metadata();
if (process.env.CHAJA_API_KEY) headers.set("authorization", `Bearer ${process.env.CHAJA_API_KEY}`);

const collection = "example-node";

function call(method, request) {
  return new Promise((resolve, reject) => {
    const options = { deadline: Date.now() + 60_000 };
    client[method]({ collection, ...request }, headers, options, (error, reply) => (error ? reject(error) : resolve(reply)));
  });
}

async function printOnSale(label) {
  const where = toStruct({ price: { $lte: 100_000 }, sold: false, city: { $in: ["서울", "인천"] } });
  const { hits } = await call("search", { query: "자전거", topK: 5, where });
  console.log(label, JSON.stringify(hits.map((hit) => [hit.id, fromStruct(hit.metadata).price])));
}

const listings = [
  { id: "folding", title: "접이식 자전거", text: "두 달 탔어요.", metadata: { price: 90_000, sold: false, city: "서울" } },
  { id: "road", title: "로드 자전거", text: "카본 프레임.", metadata: { price: 700_000, sold: false, city: "서울" } },
];
await call("upsert", { documents: listings.map((each) => ({ ...each, metadata: toStruct(each.metadata) })) });
await printOnSale("on sale:");
await call("updateMetadata", { updates: [{ id: "folding", metadata: toStruct({ sold: true }) }] });
await printOnSale("after the sale:");
await call("dropCollection");
client.close();
