import { useState } from "preact/hooks";
import { component, h } from "../app/dom.js";
import { healthStore } from "../app/node.js";
import { linkTo, replaceWith } from "../app/router.js";
import { useStore } from "../app/store.js";
import {
  actions,
  badge,
  button,
  emptyState,
  mono,
  muted,
  pageHeader,
  searchBox,
  segmented,
} from "../components/controls.js";
import { pagedTable, rowLink, stacked, usePages } from "../components/table.js";
import { LoginPage } from "./login-form.js";
import { profileTitle } from "./login-secret.js";
import { refusalList } from "./refusals.js";

const LISTED_RULES = 2;

function rulesCell({ expanded, fallback }, action) {
  const rules = [...expanded[action], ...(fallback?.[action] ?? [])];
  if (rules.length === 0) return muted("Nothing");
  const listed = rules.slice(0, LISTED_RULES);
  const more = rules.length > listed.length && badge(`+${rules.length - listed.length}`);
  const denials = expanded[`deny_${action}`].length + (fallback?.[`deny_${action}`].length ?? 0);
  return [
    listed.map((rule, index) => h.div(mono(rule), " ", index === listed.length - 1 && more)),
    denials > 0 && muted(denials === 1 ? "with 1 exception" : `with ${denials} exceptions`),
  ];
}

const LOGIN_COLUMNS = [
  { title: "Login", cell: ({ name, profile }) => stacked(rowLink(name, "logins", { name }), profileTitle(profile)) },
  { title: "May publish to", cell: (login) => rulesCell(login, "publish") },
  { title: "May subscribe to", cell: (login) => rulesCell(login, "subscribe") },
  {
    look: "tools",
    cell: ({ name }) =>
      actions(
        button("Edit", { kind: "small", href: linkTo("logins", { name }) }),
        button("Test", { kind: "quiet small", href: linkTo("test-client", { login: name }) }),
      ),
  },
];

const LoginList = component(({ prefix }) => {
  const pages = usePages("broker/logins", { key: "name", prefix });
  const none = prefix
    ? emptyState("No name starts like that", "The search minds upper and lower case.")
    : emptyState(
        "No logins yet",
        "Give each device its own, held to its own topics.",
        button("Create a login", { kind: "primary", href: linkTo("logins", { new: "" }) }),
      );
  return pagedTable(pages, LOGIN_COLUMNS, ({ name }) => name, none);
});

const LoginsHome = component(({ tab = "logins" }) => {
  const refusals = useStore(healthStore)?.refusals;
  const [prefix, setPrefix] = useState("");
  const tabs = [
    ["logins", "Logins"],
    ["refusals", ["Recent refusals", refusals?.length > 0 && badge(refusals.length)]],
  ];
  return [
    pageHeader({
      title: "Logins",
      tools: [
        tab === "logins" && searchBox("Name starts with", prefix, setPrefix),
        button("New login", { kind: "primary", symbol: "plus", href: linkTo("logins", { new: "" }) }),
      ],
    }),
    segmented("Section", tabs, tab, (chosen) => replaceWith("logins", { tab: chosen }), "tabs"),
    tab === "refusals" ? refusalList(refusals) : LoginList({ prefix }),
  ];
});

export const LoginsScreen = component(({ params }) =>
  "new" in params || params.name ? LoginPage({ key: params.name, ...params }) : LoginsHome(params),
);
