import { button, element, fill } from "./dom.js";
import { problem } from "./loader.js";
import { words } from "./words.js";

export function openDialog(title, ...content) {
  const close = element(
    "button.quiet.close",
    { type: "button", ariaLabel: words.close, onclick: () => dialog.close() },
    "×",
  );
  const dialog = element(
    "dialog",
    { ariaLabel: title, onclose: () => dialog.remove() },
    element("header", {}, element("h2", {}, title), close),
    element("div.stack", {}, content),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A dialog's form. It runs `submit` once at a time, and on a failure keeps what was typed. */
export function actionForm({ label, submit, style = ".primary", beside }, ...content) {
  const outcome = element("div.outcome");
  const cancel = button(words.cancel, () => form.closest("dialog").close());
  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    fill(outcome);
    await submit().catch((error) => fill(outcome, problem(error)));
    form.ariaBusy = "false";
  }
  const buttons = element("div.buttons", {}, beside, cancel, element(`button${style}`, {}, label));
  const form = element("form.stack", { onsubmit }, content, element("footer", {}, outcome, buttons));
  return form;
}

/** Asks before something is deleted. `then` runs once the dialog is out of the way. */
export function confirmRemoval({ title, warning, label, remove, then }) {
  async function submit() {
    await remove();
    dialog.close();
    then();
  }
  const dialog = openDialog(title, actionForm({ label, submit, style: ".danger" }, element("p", {}, warning)));
  dialog.classList.add("small");
}
