const LANGUAGES = ["en", "ko"];

/** The first of the browser's languages that the page speaks. */
export const language =
  navigator.languages.map((tag) => tag.split("-")[0]).find((tag) => LANGUAGES.includes(tag)) ?? "en";

/** Replaces each `[English, Korean]` pair in a table with the reader's half. */
export function localise(table) {
  if (Array.isArray(table)) return table[LANGUAGES.indexOf(language)];
  return Object.fromEntries(Object.entries(table).map(([name, entry]) => [name, localise(entry)]));
}
