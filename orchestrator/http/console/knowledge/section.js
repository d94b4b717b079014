// One whole section in a dialog, with a reply's quotes marked.

import { call, path } from "../shared/api.js";
import { openDialog } from "../shared/dialog.js";
import { element } from "../shared/dom.js";
import { loaded } from "../shared/loader.js";
import { marked, spanOf } from "../shared/marks.js";
import { phrasingsEditor } from "./phrasings.js";
import { words } from "./words.js";
import { WRITTEN_ANSWERS, writtenAnswerButtons } from "./written.js";

export function openSection(collection, { id, title }, { quotes = [], onChange = () => {} } = {}) {
  const address = path`v1/collections/${collection}/section`;
  let hasChanged = false;
  const noteChange = () => (hasChanged = true);
  function finish() {
    noteChange();
    dialog.close();
  }
  const content = loaded("div.stack", async (signal) => {
    const section = await call(address, { query: { id }, signal }).catch((error) => {
      // Health records are no section, a section may be gone, and the read-only key may not read one.
      if (quotes.length && [403, 404].includes(error.status)) return null;
      throw error;
    });
    if (!section) return quoted(words.onlyQuotes, quotes);
    requestAnimationFrame(() => content.querySelector("mark")?.scrollIntoView({ block: "nearest" }));
    return [
      drawText(section, quotes),
      section.source === WRITTEN_ANSWERS && writtenAnswerButtons(address, section, finish),
      phrasingsEditor(address, section, noteChange),
    ];
  });
  const dialog = openDialog(title || id, content);
  dialog.addEventListener("close", () => hasChanged && onChange());
}

function drawText(section, quotes) {
  const text = section.text.normalize();
  const find = (quote) => spanOf(quote.normalize(), text);
  const lost = quotes.filter((quote) => !find(quote));
  return [
    element("p.origin", {}, section.source === WRITTEN_ANSWERS ? words.writtenAnswers : section.source),
    element("p.prose", {}, marked(text, quotes.map(find).filter(Boolean))),
    lost.length > 0 && quoted(words.lostQuotes, lost),
  ];
}

const quoted = (note, quotes) => [
  element("p.muted", {}, note),
  quotes.map((quote) => element("blockquote.prose", {}, quote)),
];
