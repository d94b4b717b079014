// A collection's files, each of which unfolds to its sections.

import { call, path } from "../shared/api.js";
import { confirmRemoval } from "../shared/dialog.js";
import { badge, button, element, hint } from "../shared/dom.js";
import { loader, pages } from "../shared/loader.js";
import { allPhrasings } from "./phrasings.js";
import { openSection } from "./section.js";
import { words } from "./words.js";
import { WRITTEN_ANSWERS } from "./written.js";

const FILES_SHOWN_OPEN = 2;
const SECTIONS_AT_ONCE = 50;
const PREVIEW_CHARS = 300;

// Whether each file was left open, so that the list stays as it was after a change.
const unfolded = new Map();

export async function drawFiles(collection, signal, refresh) {
  const { files } = await call(path`v1/collections/${collection}/files`, { signal }).catch((error) => {
    if (error.status === 404) return { files: [] };
    throw error;
  });
  if (!files.length) return hint(words.empty);
  return files.map((file) => drawFile(collection, file, files.length <= FILES_SHOWN_OPEN, refresh));
}

function drawFile(collection, { source, sections }, startsOpen, refresh) {
  const place = `${collection}/${source}`;
  const name = source === WRITTEN_ANSWERS ? words.writtenAnswers : source || words.noFile;
  const rows = element("div.rows");
  const showSections = loader(rows, (signal) =>
    pages(async (page_token) => {
      const query = { source, page_token, limit: SECTIONS_AT_ONCE };
      const page = await call(path`v1/collections/${collection}/sections`, { query, signal });
      const onChange = source === WRITTEN_ANSWERS ? refresh : showSections;
      return { rows: page.sections.map((each) => sectionRow(collection, each, onChange)), next: page.next_page_token };
    }),
  );
  const askToRemove = () =>
    confirmRemoval({
      title: words.removeFile,
      warning: words.removeWarning(name),
      label: words.remove,
      remove: () => call(path`v1/collections/${collection}/files`, { method: "DELETE", query: { source } }),
      then: refresh,
    });
  function ontoggle({ target: { open } }) {
    unfolded.set(place, open);
    if (open) showSections();
  }
  return element(
    "details.card.file",
    { open: unfolded.get(place) ?? startsOpen, ontoggle },
    element("summary", {}, element("strong", {}, name), element("span.muted", {}, words.sections(sections))),
    rows,
    source && element("footer", {}, button(words.removeFile, askToRemove, ".quiet")),
  );
}

function sectionRow(collection, section, onChange) {
  const phrasings = allPhrasings(section).length;
  const content = [
    element("strong", {}, section.title || section.id),
    phrasings > 0 && badge(words.phrasingCount(phrasings)),
    element("span.line", {}, section.text.slice(0, PREVIEW_CHARS)),
  ];
  return button(content, () => openSection(collection, section, { onChange }), ".row");
}
