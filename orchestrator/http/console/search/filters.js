// Rows of key, operator and value. They edit `filters` in place.

import { element, fill, options } from "../shared/dom.js";
import { faultOf, operatorsFor, whereOf } from "./where.js";
import { words } from "./words.js";

export function filterRows(filters, keys, onChange) {
  const view = element("div.filters");
  // A saved filter can outlast its key. The service then says that nothing has it.
  const typesOf = (key) => keys.find(({ name }) => name === key)?.types ?? ["text", "number", "list"];

  function drawRow(filter) {
    const names = new Set([...keys.map(({ name }) => name), filter.key]);
    const key = element(
      "select",
      { ariaLabel: words.filterKey, value: filter.key },
      options([...names].map((name) => [name, name])),
    );
    const operator = element("select", { ariaLabel: words.filterOperator });
    const value = element("input", { ariaLabel: words.filterValue, placeholder: words.value, value: filter.text });
    const fault = element("small.fault", { role: "status" });
    function show() {
      const offered = operatorsFor(typesOf(filter.key));
      if (!offered.includes(filter.operator)) filter.operator = offered[0];
      operator.replaceChildren(...options(offered.map((name) => [name, words.operators[name]])));
      operator.value = filter.operator;
      check();
    }
    function check() {
      fault.textContent = faultOf(filter, typesOf(filter.key));
      value.ariaInvalid = String(Boolean(fault.textContent));
    }
    function oninput({ target }) {
      Object.assign(filter, { key: key.value, operator: operator.value, text: value.value.trim() });
      (target === key ? show : check)();
      onChange();
    }
    function remove() {
      filters.splice(filters.indexOf(filter), 1);
      fill(view, filters.map(drawRow));
      onChange();
    }
    show();
    const remover = element("button.quiet", { type: "button", ariaLabel: words.removeFilter, onclick: remove }, "×");
    return element("div.filter", { oninput }, key, operator, value, remover, fault);
  }

  function append(filter) {
    filters.push(filter);
    return view.appendChild(drawRow(filter));
  }

  fill(view, filters.map(drawRow));
  return {
    view,
    hasFault: () => filters.some((filter) => faultOf(filter, typesOf(filter.key))),
    where: () => whereOf(filters, typesOf),
    addBlank: () => append({ key: keys[0].name, operator: "", text: "" }).querySelector("select").focus(),
    /** Filters by a value that a hit or a count shows. */
    require(key, value, isInList = typesOf(key).includes("list")) {
      const filter = { key, operator: isInList ? "$contains" : "$eq", text: String(value) };
      if (filters.some((each) => JSON.stringify(each) === JSON.stringify(filter))) return;
      append(filter);
      onChange();
    },
  };
}
