// The Unanswered view: groups of like questions, and what can be done about each.

import { drawQuestion, drawReply } from "../chat/reply.js";
import { call, LONG_SECONDS, path } from "../shared/api.js";
import { confirmRemoval } from "../shared/dialog.js";
import { badge, button, element, fill, focusOn, hint, viewHead } from "../shared/dom.js";
import { moment, number } from "../shared/format.js";
import { loader } from "../shared/loader.js";
import { pickSection, writeAnswer } from "./teaching.js";
import { words } from "./words.js";

export function unansweredView(assistant) {
  const list = element("div.stack");
  const refresh = loader(list, async (signal) => {
    const address = path`v1/assistants/${assistant.name}/unanswered/groups`;
    const { groups, not_shown } = await call(address, { signal, seconds: LONG_SECONDS });
    if (!groups.length) return hint(words.empty);
    return [
      groups.map(({ questions }) => drawGroup(assistant, questions)),
      not_shown > 0 && hint(words.notShown(not_shown)),
    ];
  });
  refresh();
  return element(
    "div.view",
    {},
    viewHead(
      words.title,
      words.help,
      button(words.refresh, () => refresh()),
    ),
    list,
  );
}

function drawGroup(assistant, questions) {
  const boxes = questions.map(() => element("input", { type: "checkbox", checked: true }));
  const chosen = () => questions.filter((_, at) => boxes[at].checked);

  /** The questions that were unticked stay, as a group of their own. */
  function settle(...outcome) {
    const left = questions.filter((_, at) => !boxes[at].checked);
    if (left.length) card.after(drawGroup(assistant, left));
    fill(card, outcome);
    focusOn(card);
    card.scrollIntoView({ block: "nearest" });
  }
  function showLesson({ section, question, reply }) {
    const exchange = element("div.thread", {}, drawQuestion(question), drawReply(reply, assistant));
    settle(element("p.notice.good", {}, words.taught(section.title || section.id)), exchange);
  }
  const dismiss = () =>
    confirmRemoval({
      title: words.dismissTitle,
      warning: words.dismissWarning(chosen()[0].question),
      label: words.dismiss,
      remove: () =>
        call(path`v1/assistants/${assistant.name}/unanswered/dismiss`, { body: { ids: chosen().map(({ id }) => id) } }),
      then: () => settle(element("p.muted", {}, words.dismissed)),
    });

  const actions = element(
    "fieldset.inline",
    {},
    button(words.pick, () => pickSection(assistant, chosen(), showLesson)),
    button(words.write, () => writeAnswer(assistant, chosen(), showLesson)),
    button(words.dismiss, dismiss, ".quiet"),
  );
  const card = element(
    "article.card.group.stack",
    { onchange: () => (actions.disabled = !chosen().length) },
    heading(questions),
    questions.length > 1 && variants(questions, boxes),
    actions,
  );
  return card;
}

function heading(questions) {
  const times = questions.reduce((sum, { count }) => sum + count, 0);
  const last = Math.max(...questions.map((each) => Date.parse(each.last_asked_at)));
  const title = element(
    "div",
    {},
    element("h3", {}, questions[0].question),
    element("small.muted", {}, words.lastAsked(moment(last))),
  );
  return element("header", {}, title, badge(words.times(times), times > 1 ? "warn" : "plain"));
}

function variants(questions, boxes) {
  const rows = questions.map(({ question, count }, at) =>
    element("label.check", {}, boxes[at], question, element("small.muted", {}, `×${number(count)}`)),
  );
  return element("div.variants", {}, rows, element("small.muted", {}, words.untick));
}
