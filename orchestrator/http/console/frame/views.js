// The address's fragment names the view. The chat stands beside it, or on a narrow screen in its place.

import { knowledgeView } from "../knowledge/knowledge.js";
import { reviewView } from "../review/review.js";
import { searchView } from "../search/search.js";
import { byId, element, hint } from "../shared/dom.js";
import { saved } from "../shared/saved.js";
import { session } from "../shared/session.js";
import { unansweredView } from "../unanswered/unanswered.js";
import { words } from "./words.js";

const ofAssistant = (view) => () => (session.assistant ? view(session.assistant) : hint(words.noAssistant));

const VIEWS = {
  knowledge: knowledgeView,
  unanswered: ofAssistant(unansweredView),
  review: ofAssistant(reviewView),
  search: searchView,
};
const lastView = saved("view", "");
const links = [...Object.keys(VIEWS), "chat"].map((name) => element("a", { href: `#${name}` }, words.views[name]));
let drawn;

/** Draws the view afresh, as for another assistant or key. */
export function showView() {
  drawn = null;
  followAddress();
}

function followAddress() {
  const asked = location.hash.slice(1);
  const usual = session.isReadOnly ? "search" : "knowledge";
  const name = [asked, lastView.get(), usual].find((each) => Object.hasOwn(VIEWS, each));
  lastView.set(name);
  if (!links[0].isConnected) byId("views").append(...links);
  if (name !== drawn) {
    byId("view").replaceChildren(VIEWS[name]());
    Object.assign(byId("view"), { ariaLabel: words.views[name], scrollTop: 0 });
    drawn = name;
  }
  document.body.classList.toggle("chatting", asked === "chat");
  for (const link of links) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
}

export function goTo(name) {
  history.pushState(null, "", `#${name}`);
  followAddress();
}

window.addEventListener("hashchange", followAddress);
