import { useState } from "preact/hooks";
import { api, apiPath } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { linesOf } from "../app/format.js";
import { useLive } from "../app/live.js";
import { nodeStore } from "../app/node.js";
import { goTo, linkTo } from "../app/router.js";
import { actions, button, card, loadState, mono, muted, notice, pageHeader } from "../components/controls.js";
import { confirmThen, toast } from "../components/feedback.js";
import { blameTakenName, choiceCards, field, fieldRow, formError, useForm } from "../components/form.js";
import { loginSecret, profileTitle } from "./login-secret.js";

// No letters that look alike, since people type this into devices. It is short enough for each of them.
const PASSWORD_ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789";
const PASSWORD_LENGTH = 24;

const newPassword = () =>
  Array.from(
    crypto.getRandomValues(new Uint8Array(PASSWORD_LENGTH)),
    (byte) => PASSWORD_ALPHABET[byte % PASSWORD_ALPHABET.length],
  ).join("");

const rulesOf = (profile) => ({
  profile: profile.name,
  publish: profile.publish.join("\n"),
  subscribe: profile.subscribe.join("\n"),
});

function expansionCard({ name, publish, subscribe }) {
  const values = { "%u": name || "NAME", "%p": nodeStore.value.overview.discovery_prefix };
  const expand = (rules) =>
    linesOf(rules).length === 0
      ? muted("Nothing")
      : linesOf(rules).map((rule) => h.div(mono(rule.replace(/%[up]/g, (key) => values[key]))));
  return card(
    { title: "What this allows", class: "expansion" },
    h.div(h.h4("Publish to"), expand(publish)),
    h.div(h.h4("Subscribe to"), expand(subscribe)),
  );
}

function loginTools({ name, profile }, onSecret) {
  const renew = () =>
    confirmThen(
      {
        title: "Make a new password?",
        subject: name,
        consequence: "Clients that use the old one are disconnected.",
        verb: "Make a new one",
      },
      async () => {
        const password = newPassword();
        await api.put(apiPath`broker/logins/${name}`, { password });
        onSecret({ name, profile, password });
      },
    );
  const remove = () =>
    confirmThen(
      {
        title: "Delete this login?",
        subject: name,
        consequence: "Its clients are disconnected, and their sessions end.",
        verb: "Delete",
        success: "Deleted",
      },
      () => api.delete(apiPath`broker/logins/${name}`).then(() => goTo("logins")),
    );
  return [button("New password", { onClick: renew }), button("Delete", { kind: "quiet danger", onClick: remove })];
}

const LoginForm = component(({ login, profiles, offered, onSecret }) => {
  const withOffered = (action) => [...login[action], offered[action]].filter(Boolean).join("\n");
  const form = useForm(
    login
      ? {
          name: login.name,
          // The page goes on loading the login, but the form stays as it was filled.
          revision: login.revision,
          profile: login.profile,
          publish: withOffered("publish"),
          subscribe: withOffered("subscribe"),
        }
      : { name: "", ...rulesOf(profiles.find(({ name }) => name === "device")) },
  );

  const save = form.submit(async ({ name, revision, profile, publish, subscribe }) => {
    const rules = { profile, publish: linesOf(publish), subscribe: linesOf(subscribe) };
    if (login) {
      await api.put(apiPath`broker/logins/${name}`, { ...rules, revision });
      toast("Saved");
      goTo("logins");
    } else {
      const password = newPassword();
      await api.post("broker/logins", { name, password, ...rules }).catch(blameTakenName);
      onSecret({ name, profile, password });
    }
  });

  const cards = profiles.map(({ name, description }) => ({ id: name, title: profileTitle(name), note: description }));
  const offeredRule = login && (offered.publish ?? offered.subscribe);
  return h.div(
    { class: "columns" },
    h.form(
      { onSubmit: save },
      card(
        {},
        offeredRule &&
          notice(
            "warn",
            "The rule ",
            mono(offeredRule),
            " is added below. The client chose it, so read it before you save.",
          ),
        choiceCards("Profile", cards, form.values.profile, (chosen) =>
          form.set(rulesOf(profiles.find(({ name }) => name === chosen))),
        ),
        !login && field(form, "name", "Name", { hint: "The device's username, and %u in the rules." }),
        fieldRow(
          field(form, "publish", "Publish rules", { rows: 5, hint: "One topic filter a line." }),
          field(form, "subscribe", "Subscribe rules", { rows: 5, hint: "%u is the name, %p the discovery prefix." }),
        ),
        formError(form),
        actions(
          button(login ? "Save" : "Create login", { kind: "primary", type: "submit", "aria-busy": form.busy }),
          button("Cancel", { kind: "quiet", href: linkTo("logins") }),
        ),
      ),
    ),
    expansionCard(form.values),
  );
});

/** Creates a login or, given a name, edits it. `publish` and `subscribe` each offer a rule to add. */
export const LoginPage = component(({ name, publish, subscribe }) => {
  const [secret, setSecret] = useState(null);
  const live = useLive(
    (signal) =>
      Promise.all([
        api.all("broker/profiles", {}, signal),
        name && api.get(apiPath`broker/logins/${name}`, {}, signal),
      ]),
    [],
    { every: 10_000 },
  );
  const [profiles, login] = live.data ?? [];
  const parent = ["logins", "Logins"];
  if (secret) return [pageHeader({ title: secret.name, parent }), loginSecret(secret)];
  return [
    pageHeader({ title: name ?? "New login", parent, tools: login && loginTools(login, setSecret) }),
    loadState(live),
    profiles && LoginForm({ login, profiles, offered: { publish, subscribe }, onSecret: setSecret }),
  ];
});
