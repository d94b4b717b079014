// Rows of key, operator and value, which together make a `where` filter.

import { byId, element } from "./dom.js";

const OPERATORS = {
  $eq: "=",
  $ne: "≠",
  $lt: "<",
  $lte: "≤",
  $gt: ">",
  $gte: "≥",
  $contains: "has",
  $not_contains: "lacks",
};
const rows = byId("filters");

/** 15000 is a number and true a boolean. Anything else is text, and so is "15000" in quotes. */
function parseValue(text) {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" ? text : value;
  } catch {
    return text;
  }
}

const formatValue = (value) => (parseValue(String(value).trim()) === value ? String(value) : JSON.stringify(value));

const announce = () => rows.dispatchEvent(new Event("input", { bubbles: true }));

export function addFilter(key = "", operator = "$eq", value = "") {
  const keyInput = element("input", { value: key, placeholder: "Metadata key", ariaLabel: "Filter key" });
  keyInput.setAttribute("list", "metadata-keys");
  const options = Object.entries(OPERATORS).map(([name, sign]) => new Option(sign, name, false, name === operator));
  const onclick = () => {
    row.remove();
    announce();
  };
  const row = element(
    "div.filter",
    {},
    keyInput,
    element("select", { ariaLabel: "Filter operator" }, ...options),
    element("input", {
      value: formatValue(value),
      placeholder: "Value",
      ariaLabel: "Filter value",
      title: 'Put text that looks like a number in quotes: "123"',
    }),
    element("button", { type: "button", ariaLabel: "Remove filter", onclick }, "×"),
  );
  rows.append(row);
  if (key) announce();
  else keyInput.focus();
}

export const clearFilters = () => rows.replaceChildren();

/** Rows that are still being filled in are left out. */
export function currentFilter() {
  const conditions = [...rows.children]
    .map((row) => [...row.children].map((field) => field.value.trim()))
    .filter(([key, , value]) => key && value)
    .map(([key, operator, value]) => ({ [key]: { [operator]: parseValue(value) } }));
  return conditions.length ? { $and: conditions } : null;
}

export function suggestKeys(hits) {
  const keys = new Set(hits.flatMap((hit) => Object.keys(hit.metadata)));
  if (keys.size) byId("metadata-keys").replaceChildren(...[...keys].sort().map((key) => new Option(key)));
}
