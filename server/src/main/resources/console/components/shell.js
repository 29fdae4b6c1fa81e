import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { sessionStore, signOut } from "../app/api.js";
import { concernsOf } from "../app/attention.js";
import { classes, component, h } from "../app/dom.js";
import { healthStore, nodeStore, watchNode } from "../app/node.js";
import { linkTo } from "../app/router.js";
import { useStore } from "../app/store.js";
import { testStore } from "../app/test-session.js";
import { toggleTheme } from "../app/theme.js";
import { ClusterAlone } from "../screens/cluster.js";
import { badge, button, iconButton, mono, stateDot } from "./controls.js";
import { Feedback } from "./feedback.js";
import { icon } from "./icons.js";
import { stacked } from "./table.js";

const Navigation = component(({ screens, current }) => {
  const { overview, lost } = useStore(nodeStore);
  const health = useStore(healthStore);
  const test = useStore(testStore);
  const { name, role } = useStore(sessionStore);
  const [open, setOpen] = useState(false);
  const concerns = overview && health ? concernsOf(overview, health) : [];

  function mark(id) {
    if (id === "test-client" && test.state === "connected")
      return h.span({ class: "state good push", title: "Connected" });
    const own = concerns.filter(({ screen }) => screen === id);
    return own.length > 0 && h.span({ class: classes("badge push", own[0].tone), title: own[0].title }, own.length);
  }

  return h.aside(
    { class: classes("sidebar", open && "open") },
    h.div(
      { class: "brand" },
      h.img({ src: "console/styles/logo.svg", alt: "" }),
      "Millrace",
      button(null, {
        kind: "quiet square menu push",
        symbol: open ? "close" : "menu",
        "aria-label": "Menu",
        "aria-expanded": open,
        onClick: () => setOpen(!open),
      }),
    ),
    h.nav(
      { "aria-label": "Screens", onClick: () => setOpen(false) },
      screens.map(({ id, title }) =>
        h.a(
          {
            href: linkTo(id),
            "aria-label": title,
            "aria-description": concerns.find(({ screen }) => screen === id)?.title,
            "aria-current": id === current.id ? "page" : undefined,
          },
          icon(id),
          title,
          mark(id),
        ),
      ),
    ),
    h.p({ class: "signed-in", title: "The token that you signed in with" }, mono(name), name !== role && badge(role)),
    h.footer(
      overview && stacked(stateDot(h.bdi(overview.node), lost ? "bad" : "good"), `Version ${overview.version}`),
      iconButton("theme", "Switch between light and dark", toggleTheme),
      iconButton("sign-out", "Sign out", signOut),
    ),
  );
});

const Content = component(({ screen, page, children }) => {
  const { overview, lost } = useStore(nodeStore);
  const element = useRef();
  useLayoutEffect(() => {
    document.title = `${screen.title} · Millrace`;
    element.current.focus();
    element.current.scrollTo(0, 0);
  }, [page]);

  return h.div(
    { class: "content" },
    lost &&
      h.div(
        { class: "banner warn", role: "alert" },
        icon("alert"),
        h.span(h.strong("Connection lost."), " What you see may be out of date. Trying again…"),
      ),
    overview?.allow_anonymous &&
      !overview.anonymous_login &&
      h.div(
        { class: "banner bad", role: "alert" },
        icon("alert"),
        h.span(
          h.strong("Anonymous access is on."),
          " Whoever reaches the broker may publish and read everything. Create logins, then turn off broker.allow_anonymous.",
        ),
      ),
    h.main(
      { ref: element, tabIndex: -1, class: `screen-${screen.id}` },
      overview ? children : lost && ClusterAlone(),
    ),
  );
});

export const Shell = component(({ screens, current, page, children }) => {
  useEffect(watchNode, []);
  return h.div(
    { class: "shell" },
    Navigation({ screens, current }),
    Content({ screen: current, page }, children),
    Feedback(),
  );
});
