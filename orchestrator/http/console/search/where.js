// From filters as typed, `{key, operator, text}`, to a `where`. A key's types decide what the text means.

import { words } from "./words.js";

const OPERATORS = {
  text: ["$eq", "$ne"],
  boolean: ["$eq", "$ne"],
  number: ["$lte", "$lt", "$gte", "$gt", "$eq", "$ne"],
  list: ["$contains", "$not_contains"],
};
const NEGATIVE = ["$ne", "$not_contains"];
const SMALL_UNITS = { 십: 1e1, 백: 1e2, 천: 1e3 };
const LARGE_UNITS = { 만: 1e4, 억: 1e8 };
const FIGURE = /(\d{1,3}(,\d{3})+|\d+)(\.\d+)?/.source;
const AMOUNT = new RegExp(`^-?(?=.)((${FIGURE})? ?[십백천만억] ?)*(${FIGURE})?$`);

export const operatorsFor = (types) => [...new Set(types.flatMap((type) => OPERATORS[type] ?? []))];

/** Reads 50000, 50,000원, 5만 and 1만 5천. Undefined for anything else. */
export function parseAmount(typed) {
  const text = typed
    .normalize("NFKC")
    .replace(/^[₩$]|원$/g, "")
    .replace(/\s+/g, " ")
    .trim();
  if (!AMOUNT.test(text)) return undefined;
  let [total, group, figure] = [0, 0, null];
  for (const part of text.replaceAll(",", "").match(/[\d.]+|[십백천만억]/g)) {
    if (part in SMALL_UNITS) [group, figure] = [group + (figure ?? 1) * SMALL_UNITS[part], null];
    // Rounded, since 1.1 × 10,000 is not whole in binary.
    else if (part in LARGE_UNITS)
      [total, group, figure] = [total + Math.round((group + (figure ?? (group ? 0 : 1))) * LARGE_UNITS[part]), 0, null];
    else figure = Number(part);
  }
  return (text.startsWith("-") ? -1 : 1) * (total + group + (figure ?? 0));
}

/** Every value that the text can stand for. A list can hold any type. */
function readings({ operator, text }, types) {
  const fitting = types.filter((type) => OPERATORS[type]?.includes(operator));
  const values = {
    text,
    number: parseAmount(text.trim()),
    boolean: { true: true, false: false }[text.trim().toLowerCase()],
  };
  return (fitting.includes("list") ? Object.keys(values) : fitting)
    .map((type) => values[type])
    .filter((value) => value !== undefined);
}

/** Why a filter cannot be used, or "". One that is still being filled in has no fault. */
export function faultOf(filter, types) {
  if (!filter.text.trim() || readings(filter, types).length) return "";
  return types.includes("number") ? words.needsNumber : words.needsBoolean;
}

export function whereOf(filters, typesOf) {
  const conditions = filters
    .filter(({ text }) => text.trim())
    .map((filter) => {
      const tests = readings(filter, typesOf(filter.key)).map((value) => ({
        [filter.key]: { [filter.operator]: value },
      }));
      return tests.length === 1 ? tests[0] : { [NEGATIVE.includes(filter.operator) ? "$and" : "$or"]: tests };
    });
  return conditions.length ? { $and: conditions } : null;
}
