// Answers that were written in the console have no file, so they are changed here.

import { call } from "../shared/api.js";
import { actionForm, confirmRemoval, openDialog } from "../shared/dialog.js";
import { button, element, field } from "../shared/dom.js";
import { words } from "./words.js";

export const WRITTEN_ANSWERS = "written-answers";

/** The two fields of an answer, and a function that reads them. */
export function answerFields({ title, text = "" }) {
  const titleInput = element("input", { required: true, value: title });
  const textInput = element("textarea", { required: true, rows: 5, autofocus: true, value: text });
  return {
    fields: [field(words.answerTitle, titleInput), field(words.answerText, textInput)],
    read: () => ({ title: titleInput.value, text: textInput.value }),
  };
}

export function writtenAnswerButtons(address, section, onDone) {
  const query = { id: section.id };
  function edit() {
    const { fields, read } = answerFields(section);
    async function submit() {
      await call(address, { method: "PUT", query, body: read() });
      dialog.close();
      onDone();
    }
    const dialog = openDialog(words.edit, actionForm({ label: words.save, submit }, fields));
  }
  const askToRemove = () =>
    confirmRemoval({
      title: words.removeAnswer,
      warning: words.removeWarning(section.title),
      label: words.remove,
      remove: () => call(address, { method: "DELETE", query }),
      then: onDone,
    });
  return element("div.inline", {}, button(words.edit, edit), button(words.removeAnswer, askToRemove, ".quiet"));
}
