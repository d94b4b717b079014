// The field that names the collection to search.

import { call } from "../shared/api.js";
import { element, options } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { session } from "../shared/session.js";
import { words } from "../shared/words.js";

export function collectionField(initial, onchange) {
  const preferred = session.assistant?.collection ?? "";
  const properties = { ariaLabel: words.collection, className: "collection", onchange };
  // The read-only key may search a collection but not list them.
  if (session.isReadOnly)
    return { view: element("input", { ...properties, value: initial || preferred }), async update() {} };

  const view = element("select", properties);
  /** Lists the collections again. If the chosen one is gone, another takes its place. */
  async function update(signal) {
    const { collections } = await call("v1/collections", { signal });
    const names = collections.map(({ name }) => name);
    const chosen = [view.value, initial, preferred, names[0]].find((name) => names.includes(name));
    view.replaceChildren(
      ...options(collections.map(({ name, documents }) => [name, `${name} (${number(documents)})`])),
    );
    view.value = chosen;
  }
  return { view, update };
}
