import { call, forgetKey, hasKey, setKey } from "./api.js";
import { showAssistants } from "./chat.js";
import { byId } from "./dom.js";
import { allowAnyCollection, showCollections } from "./search.js";

const dialog = byId("key-dialog");

async function connect() {
  byId("page-error").textContent = "";
  try {
    const { assistants, claude } = await call("v1/assistants");
    const badge = byId("claude");
    badge.textContent = claude ? "Claude key set" : "No Claude key: answers are quotations";
    badge.classList.toggle("good", claude);
    badge.hidden = false;
    showAssistants(assistants);
    await loadCollections(assistants[0]?.collection);
  } catch (error) {
    byId("page-error").textContent = error.status === 401 ? "" : error.message;
  }
}

async function loadCollections(preferred) {
  try {
    showCollections((await call("v1/collections")).collections, preferred);
  } catch (error) {
    // The read-only key may search a collection but not list them.
    allowAnyCollection(preferred);
    if (error.status !== 403) throw error;
  }
}

function askForKey(problem) {
  byId("key-error").textContent = problem;
  byId("forget-key").hidden = !hasKey();
  byId("change-key").hidden = false;
  if (!dialog.open) dialog.showModal();
}

window.addEventListener("key-refused", () => {
  const problem = hasKey() ? "That key was refused." : "";
  forgetKey();
  askForKey(problem);
});
dialog.addEventListener("submit", ({ target: form }) => {
  setKey(form.elements.key.value.trim());
  form.reset();
  connect();
});
byId("change-key").addEventListener("click", () => askForKey(""));
byId("forget-key").addEventListener("click", () => {
  forgetKey();
  location.reload();
});

byId("change-key").hidden = !hasKey();
connect();
