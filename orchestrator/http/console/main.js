import { focusMessage, showChat } from "./chat/chat.js";
import { askForKey } from "./frame/key.js";
import { goTo, showView } from "./frame/views.js";
import { words } from "./frame/words.js";
import { acceptDrops } from "./knowledge/knowledge.js";
import { call, hasKey } from "./shared/api.js";
import { byId } from "./shared/dom.js";
import { language } from "./shared/language.js";
import { loader } from "./shared/loader.js";
import { saved } from "./shared/saved.js";
import { session } from "./shared/session.js";

const chosenName = saved("assistant", "");
const picker = byId("assistant");
let assistants = [];
let hasAskedForKey = false;

const connect = loader(byId("connection"), async (signal) => {
  const [server, isReadOnly] = await Promise.all([
    call("v1/assistants", { signal }),
    call("v1/collections", { signal }).then(
      () => false,
      (error) => error.status === 403,
    ),
  ]);
  Object.assign(session, { isReadOnly, hasClaude: server.claude });
  assistants = server.assistants;
  hasAskedForKey = false;
  picker.replaceChildren(...assistants.map(({ name }) => new Option(name, name, false, name === chosenName.get())));
  picker.hidden = !assistants.length;
  byId("change-key").hidden = !hasKey();
  byId("skip").hidden = document.querySelector("main").hidden = false;
  showAssistant();
  return [];
});

function showAssistant() {
  session.assistant = assistants.find(({ name }) => name === picker.value);
  showChat();
  showView();
}

document.documentElement.lang = language;
document.title = words.title;
picker.ariaLabel = picker.title = words.assistant;
picker.addEventListener("change", () => {
  chosenName.set(picker.value);
  showAssistant();
});
Object.assign(byId("change-key"), { textContent: words.key, onclick: () => askForKey(connect) });
Object.assign(byId("skip"), {
  textContent: words.skip,
  onclick() {
    goTo("chat");
    focusMessage();
  },
});
window.addEventListener("key-wanted", () => askForKey(connect));
window.addEventListener("key-refused", () => {
  // Once: someone who closed the prompt does not get it back at each keystroke.
  if (!hasAskedForKey) askForKey(connect, hasKey() ? words.keyRefused : "");
  hasAskedForKey = true;
});
acceptDrops(() => goTo("knowledge"));
connect();
