import { forgetKey, hasKey, tryKey } from "../shared/api.js";
import { actionForm, openDialog } from "../shared/dialog.js";
import { button, element, field } from "../shared/dom.js";
import { words } from "./words.js";

let dialog;

export function askForKey(onAccepted, notice = "") {
  if (dialog?.open) return;
  const input = element("input", { type: "password", autocomplete: "off", required: true, autofocus: true });
  async function submit() {
    if (!(await tryKey(input.value.trim()))) throw new Error(words.keyRefused);
    dialog.close();
    onAccepted();
  }
  const form = actionForm(
    { label: words.connect, submit, beside: hasKey() && button(words.forgetKey, forget) },
    element("p.muted", {}, notice, " ", words.keyHelp),
    field(words.keyField, input),
  );
  dialog = openDialog(words.keyTitle, form);
  dialog.classList.add("small");
}

function forget() {
  forgetKey();
  location.reload();
}
