import { useState } from "preact/hooks";
import { api, apiPath, sessionStore } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { formatTime, humanize } from "../app/format.js";
import { linkTo } from "../app/router.js";
import { actions, badge, button, card, copyButton, facts, mono, muted, notice, pageHeader } from "../components/controls.js";
import { confirmThen } from "../components/feedback.js";
import { blameTakenName, choiceCards, field, formError, useForm } from "../components/form.js";
import { pagedTable, usePages } from "../components/table.js";

const ROLES = [
  { id: "metrics", title: "Metrics", note: "Reads /metrics and nothing else. For Prometheus." },
  { id: "viewer", title: "Viewer", note: "Reads data and status, but no secret, and changes nothing." },
  { id: "admin", title: "Admin", note: "May do everything, such as making more tokens." },
];

const isMine = (name) => name === sessionStore.value.name;

function removeButton(name, refresh) {
  const question = {
    title: "Remove this token?",
    subject: name,
    consequence: `Its sessions, connections and queries end at once.${isMine(name) ? " That signs you out." : ""}`,
    verb: "Remove",
    success: "Removed",
  };
  return button("Remove", {
    kind: "quiet small danger",
    "aria-label": `Remove ${name}`,
    onClick: () => confirmThen(question, () => api.delete(apiPath`tokens/${name}`).then(refresh)),
  });
}

const TokenList = component(() => {
  const pages = usePages("tokens");
  const columns = [
    { title: "Token", cell: ({ name }) => [mono(name), " ", isMine(name) && badge("You", "accent")] },
    { title: "Role", cell: ({ role }) => humanize(role) },
    { title: "Created", cell: ({ created_at }) => (created_at ? formatTime(created_at) : muted("The node's own")) },
    { look: "tools", cell: ({ name, created_at }) => created_at && removeButton(name, pages.refresh) },
  ];
  return [
    pageHeader({
      title: "Tokens",
      tools: button("New token", { kind: "primary", symbol: "plus", href: linkTo("tokens", { new: "" }) }),
    }),
    pagedTable(pages, columns, ({ name }) => name),
  ];
});

const takeFocus = (element) => element?.focus();

const issuedCard = ({ role, token }) =>
  card(
    { class: "secret", tabIndex: -1, ref: takeFocus },
    notice("warn", h.strong("Copy the token now."), " The node keeps only its digest, so it cannot be shown again."),
    facts([
      ["Role", humanize(role)],
      ["Token", h.span({ class: "copyable" }, mono(token), copyButton("the token", token))],
    ]),
    actions(button("Done", { kind: "primary", href: linkTo("tokens") })),
  );

const NewToken = component(() => {
  const [issued, setIssued] = useState(null);
  const form = useForm({ name: "", role: "viewer" });
  const create = form.submit(async ({ name, role }) =>
    setIssued(await api.post("tokens", { name: name.trim(), role }).catch(blameTakenName)),
  );
  const parent = ["tokens", "Tokens"];
  if (issued) return [pageHeader({ title: issued.name, parent }), issuedCard(issued)];
  return [
    pageHeader({ title: "New token", parent }),
    h.form(
      { onSubmit: create },
      card(
        {},
        field(form, "name", "Name", { hint: "Of the person or the program. The log names it with each change." }),
        choiceCards("Role", ROLES, form.values.role, (role) => form.set({ role })),
        formError(form),
        actions(
          button("Create token", { kind: "primary", type: "submit", "aria-busy": form.busy }),
          button("Cancel", { kind: "quiet", href: linkTo("tokens") }),
        ),
      ),
    ),
  ];
});

export const TokensScreen = component(({ params }) => ("new" in params ? NewToken() : TokenList()));
