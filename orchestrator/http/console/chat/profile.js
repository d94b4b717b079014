// The profile and user id that go with each message to an assistant that takes them.

import { actionForm, openDialog } from "../shared/dialog.js";
import { element, field } from "../shared/dom.js";
import { saved } from "../shared/saved.js";
import { session } from "../shared/session.js";
import { words } from "./words.js";

const profiles = saved("profiles", {});

export function profileOf(assistant) {
  const { profile, user_id } = profiles.get()[assistant.name] ?? {};
  return { profile, user_id: session.isReadOnly ? null : user_id };
}

export function editProfile(assistant) {
  const { profile, user_id } = profileOf(assistant);
  const json = element("textarea.code", {
    rows: 6,
    spellcheck: false,
    autofocus: true,
    placeholder: '{"id": "…", "name": "…"}',
    value: profile ? JSON.stringify(profile, null, 2) : "",
  });
  const user = element("input", { autocomplete: "off", value: user_id ?? "" });
  async function submit() {
    const entry = { profile: parse(json.value), user_id: user.value.trim() || null };
    profiles.set({ ...profiles.get(), [assistant.name]: entry });
    dialog.close();
  }
  const fields = [field(words.profileField, json), !session.isReadOnly && field(words.userField, user)];
  const dialog = openDialog(words.profile, actionForm({ label: words.save, submit }, fields));
  dialog.classList.add("small");
}

function parse(text) {
  if (!text.trim()) return null;
  try {
    if (text.trim().startsWith("{")) return JSON.parse(text);
  } catch {
    // The browser's own message is about tokens and positions.
  }
  throw new Error(words.badProfile);
}
