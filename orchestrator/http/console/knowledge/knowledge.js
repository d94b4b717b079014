// The Knowledge view: a collection's files, and the place to drop one.

import { call } from "../shared/api.js";
import { button, element, fill, hint, options, viewHead } from "../shared/dom.js";
import { loaded, loader } from "../shared/loader.js";
import { session } from "../shared/session.js";
import { words as common } from "../shared/words.js";
import { drawFiles } from "./files.js";
import { upload } from "./upload.js";
import { words } from "./words.js";

// Resolves to the view on screen, once it knows its collection.
let shown;

export function knowledgeView() {
  const { promise, resolve } = Promise.withResolvers();
  shown = promise;
  return loaded("div.view", async (signal) => {
    const { collections } = await call("v1/collections", { signal });
    // An assistant's collection comes into being with its first file.
    const names = new Set([session.assistant?.collection, ...collections.map(({ name }) => name)].filter(Boolean));
    if (!names.size) return hint(words.noCollection);
    const view = collectionView([...names]);
    resolve(view);
    return view.content;
  });
}

function collectionView(names) {
  const picker = element(
    "select",
    { ariaLabel: common.collection, hidden: names.length < 2 },
    options(names.map((name) => [name, name])),
  );
  const status = element("p.notice.good", { role: "status" });
  const aside = element("p.notice.warn", { role: "status" });
  const list = element("div.stack");
  const refresh = loader(list, (signal) => drawFiles(picker.value, signal, refresh));
  async function take(files) {
    for (const file of files) {
      await upload(picker.value, file, (source, changes) => {
        fill(status, words.stored(source, changes));
        refresh();
      });
    }
  }
  picker.addEventListener("change", () => {
    fill(status);
    fill(
      aside,
      session.assistant && picker.value !== session.assistant.collection && words.notUsed(session.assistant.name),
    );
    refresh();
  });
  refresh();
  return { take, content: [viewHead(words.title, words.help, picker), aside, dropZone(take), status, list] };
}

function dropZone(take) {
  const input = element("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", () => {
    take([...input.files]);
    // Or choosing the same file again, after an edit, would do nothing.
    input.value = "";
  });
  const text = element("div", {}, element("strong", {}, words.drop), element("p.muted", {}, words.formats));
  return element(
    "div.drop-zone",
    {},
    text,
    button(words.choose, () => input.click(), ".primary"),
    input,
  );
}

/** Takes a file that is dropped anywhere on the page. `showKnowledge` brings up this view. */
export function acceptDrops(showKnowledge) {
  const highlight = (isOn) => document.body.classList.toggle("dragging", isOn);
  window.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  window.addEventListener("dragleave", () => highlight(false));
  window.addEventListener("drop", async (event) => {
    const files = [...event.dataTransfer.files];
    highlight(false);
    if (!files.length) return;
    event.preventDefault();
    showKnowledge();
    (await shown).take(files);
  });
}
