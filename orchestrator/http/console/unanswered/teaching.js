// The two ways to teach the bot a question: link it to a section, or write its answer.

import { PHRASING_CHARS } from "../knowledge/phrasings.js";
import { answerFields } from "../knowledge/written.js";
import { call, LONG_SECONDS, path } from "../shared/api.js";
import { actionForm, openDialog } from "../shared/dialog.js";
import { element, field, hint, options } from "../shared/dom.js";
import { loader } from "../shared/loader.js";
import { words } from "./words.js";

const PINS_AT_ONCE = 8;
const SECTIONS_OFFERED = 5;

const asPhrasing = ({ question }) => [...question.replace(/\s+/g, " ")].slice(0, PHRASING_CHARS).join("");

export function pickSection(assistant, questions, onTaught) {
  const choices = element("div.choices", { role: "radiogroup", ariaLabel: words.pickTitle });
  const search = loader(choices, async (signal) => {
    const body = {
      collection: assistant.collection,
      query: query.value.trim() || asPhrasing(questions[0]),
      top_k: SECTIONS_OFFERED,
    };
    const { hits } = await call("v1/search", { body, signal });
    return hits.length ? hits.map(choice) : hint(words.noSection);
  });
  const query = element("input", {
    type: "search",
    ariaLabel: words.findSection,
    placeholder: words.findSection,
    oninput: () => search(),
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  function read() {
    const picked = choices.querySelector(":checked");
    if (!picked) throw new Error(words.mustPick);
    return { section_id: picked.value };
  }
  search();
  const fields = [element("p.asked", {}, questions[0].question), query, choices];
  teach(assistant, questions, onTaught, { action: "pick", title: words.pickTitle, label: words.link, fields, read });
}

export function writeAnswer(assistant, questions, onTaught) {
  const answer = answerFields({ title: asPhrasing(questions[0]) });
  const audience = assistant.profile_filter && audienceField(assistant.profile_filter);
  const fields = [answer.fields, audience?.field];
  const read = () => ({ ...answer.read(), metadata: audience?.read() });
  teach(assistant, questions, onTaught, { action: "answer", title: words.write, label: words.save, fields, read });
}

/** Whom the answer suits. Nothing is chosen beforehand, since advice for a dog may harm a cat. */
function audienceField({ field: key, values }) {
  const known = element("datalist", { id: "audiences" }, options(values.map((value) => [value, value])));
  const input = element("input", { required: true, placeholder: values.join(", ") });
  input.setAttribute("list", known.id);
  return { field: [field(words.audience(key), input), known], read: () => ({ [key]: input.value.trim() }) };
}

function choice({ id, title, text }) {
  const radio = element("input", { type: "radio", name: "section", value: id });
  return element("label.card.choice", {}, radio, element("strong", {}, title || id), element("span.muted", {}, text));
}

function teach(assistant, questions, onTaught, { action, title, label, fields, read }) {
  const offered = questions.slice(0, PINS_AT_ONCE).map(asPhrasing);
  const lines = element("textarea", { required: true, rows: Math.max(offered.length, 2), value: offered.join("\n") });
  async function submit() {
    const phrasings = lines.value.split("\n").filter((line) => line.trim());
    const body = { ids: questions.map(({ id }) => id), phrasings, ...read() };
    const lesson = await call(path`v1/assistants/${assistant.name}/unanswered/${action}`, {
      body,
      seconds: LONG_SECONDS,
    });
    dialog.close();
    onTaught(lesson);
  }
  const remembered = element("div", {}, field(words.phrasings, lines), element("small.muted", {}, words.privacy));
  const dialog = openDialog(title, actionForm({ label, submit }, fields, remembered));
}
