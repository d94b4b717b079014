// Shows what a file would change, and stores it once that is confirmed.

import { call, LONG_SECONDS, path } from "../shared/api.js";
import { actionForm, openDialog } from "../shared/dialog.js";
import { badge, element } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { loaded } from "../shared/loader.js";
import { markedAgainst } from "../shared/marks.js";
import { inReadersLanguage } from "../shared/messages.js";
import { words } from "./words.js";

const TONES = { added: "good", changed: "warn", removed: "bad" };
const SECTIONS_SHOWN_OPEN = 3;

/** Resolves when the dialog closes. */
export async function upload(collection, file, onStored) {
  const address = path`v1/collections/${collection}/uploads`;
  const closed = new AbortController();
  let unconfirmed;
  const content = loaded("div.stack", async () => {
    const preview = await call(address, {
      file,
      query: { file_name: file.name },
      signal: closed.signal,
      seconds: LONG_SECONDS,
    });
    unconfirmed = `${address}/${preview.id}`;
    async function submit() {
      unconfirmed = null;
      const changes = await call(`${address}/${preview.id}/confirm`, { method: "POST", seconds: LONG_SECONDS });
      dialog.close();
      onStored(preview.source, changes);
    }
    return actionForm({ label: words.confirm, submit }, drawPreview(preview));
  });
  const dialog = openDialog(`${file.name} → ${collection}`, content);
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  closed.abort();
  // If this fails, the preview expires by itself.
  if (unconfirmed) call(unconfirmed, { method: "DELETE" }).catch(() => {});
}

function drawPreview(preview) {
  const kinds = Object.keys(TONES).filter((kind) => preview[kind].length);
  const tally = (label, amount, tone) => amount > 0 && badge(`${label} ${number(amount)}`, tone);
  return [
    element("p.muted", {}, kinds.length ? words.previewHelp : words.noChanges),
    element(
      "div.chips.tally",
      {},
      kinds.map((kind) => tally(words.changes[kind], preview[kind].length, TONES[kind])),
      tally(words.unchanged, preview.unchanged),
      tally(words.internal, preview.kept_internal.length),
    ),
    listed("warn", words.warnings, preview.warnings.map(inReadersLanguage)),
    listed("internal", `${words.internal}. ${words.internalHelp}`, preview.kept_internal.map(inReadersLanguage)),
    preview.removed.length > 0 && element("p.notice.warn", {}, words.pinsGo),
    // What would be lost comes first.
    kinds
      .toReversed()
      .map((kind) =>
        preview[kind].map((section) => drawChange(kind, section, preview[kind].length <= SECTIONS_SHOWN_OPEN)),
      ),
    preview.notes.map((note) => element("small.muted", {}, inReadersLanguage(note))),
  ];
}

function listed(tone, title, lines) {
  const items = lines.map((line) => element("li", {}, line));
  return lines.length > 0 && element(`div.notice.${tone}`, {}, element("strong", {}, title), element("ul", {}, items));
}

function drawChange(kind, section, open) {
  const summary = element(
    "summary",
    {},
    badge(words.changes[kind], TONES[kind]),
    element("strong", {}, section.title || section.id),
  );
  const body = kind === "changed" ? sideBySide(section) : element("p.prose", {}, withMetadata(section.text, section.metadata));
  return element(`details.card.change.${kind}`, { open }, summary, body);
}

/** A sheet's other columns are published too, and may be all that changes. */
function withMetadata(text, metadata) {
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const lines = Object.entries(metadata).map(([key, value]) => `${key}: ${shown(value)}`);
  return [text, ...lines.sort()].join("\n");
}

function sideBySide({ title, text, metadata, previous_title, previous_text, previous_metadata }) {
  const heading = (own) => (title === previous_title ? "" : `${own}\n`);
  const before = heading(previous_title) + withMetadata(previous_text, previous_metadata);
  const after = heading(title) + withMetadata(text, metadata);
  const side = (name, own, other) =>
    element(
      `div.${name}`,
      {},
      element("small.muted", {}, words[name]),
      element("p.prose", {}, markedAgainst(own, other)),
    );
  return element("div.sides", {}, side("before", before, after), side("after", after, before));
}
