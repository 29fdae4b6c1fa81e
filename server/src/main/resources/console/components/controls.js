import { isAdmin } from "../app/api.js";
import { classes, h } from "../app/dom.js";
import { linkTo } from "../app/router.js";
import { toast } from "./feedback.js";
import { icon } from "./icons.js";

/** The kind is "primary", "danger" or "quiet", with "small" beside it if need be. Given an href it is a link. */
export function button(label, { kind, symbol, ...props } = {}) {
  const own = { class: classes("button", kind) };
  const content = [symbol && icon(symbol), label];
  return props.href ? h.a({ ...own, ...props }, content) : h.button({ type: "button", ...own, ...props }, content);
}

/** For what the node would refuse a viewer, who is shown nothing. */
export const adminButton = (label, props) => isAdmin() && button(label, props);

export const iconButton = (symbol, label, onClick) =>
  button(null, { kind: "quiet small square", symbol, title: label, "aria-label": label, onClick });

/** Tones are "good", "warn", "bad" and "accent". */
export const badge = (text, tone) => h.span({ class: classes("badge", tone) }, text);

export const stateDot = (text, tone) => h.span({ class: classes("state", tone) }, text);

/** Text that may have come from anyone. It is set apart, so that it cannot reorder the words around it. */
export const mono = (text) => h.bdi({ class: "mono" }, text);

export const muted = (...content) => h.span({ class: "muted" }, content);

export const actions = (...content) => h.div({ class: "actions" }, content);

export const notice = (tone, ...content) =>
  h.div(
    { class: classes("notice", tone), role: tone === "bad" ? "alert" : "status" },
    icon(tone === "good" ? "check" : "alert"),
    h.div(content),
  );

export const emptyState = (title, advice, ...next) => h.div({ class: "empty" }, h.h3(title), h.p(advice), next);

/** What to show while there is no data, or when loading it fails. A lost connection has a banner of its own. */
export function loadState({ data, error }) {
  if (error && error.status !== 0) return notice("bad", error.message);
  return data === undefined && h.p({ class: "loading" }, "Loading…");
}

export function card({ title, tools, flush, ...props }, ...content) {
  return h.section(
    { ...props, class: classes("card", props.class) },
    title && h.header(h.h2(title), tools && actions(tools)),
    h.div({ class: classes("card-body", flush && "flush") }, content),
  );
}

/** @param parent the screen to go back to, as [id, title] */
export function pageHeader({ title, parent, beside, tools }) {
  return h.header(
    { class: "page-header" },
    h.div(
      { class: "page-title" },
      parent && [h.a({ href: linkTo(parent[0]) }, parent[1]), icon("chevron")],
      h.h1(h.bdi(title)),
      beside,
    ),
    tools && actions(tools),
  );
}

/** One of several choices, each given as [value, text]. With the class "tabs" it heads a section. */
export function segmented(label, choices, chosen, onChoose, look = "segmented") {
  return h.div(
    { class: look, role: "group", "aria-label": label },
    choices.map(([value, text]) =>
      h.button({ type: "button", "aria-pressed": value === chosen, onClick: () => onChoose(value) }, text),
    ),
  );
}

export const searchBox = (label, value, onChange) =>
  h.input({
    type: "search",
    class: "search",
    placeholder: label,
    "aria-label": label,
    spellcheck: false,
    autocapitalize: "off",
    value,
    onInput: (event) => onChange(event.target.value),
  });

/** Pairs of a name and a value. Those with no value are left out. */
export const facts = (pairs) =>
  h.dl(
    { class: "facts" },
    pairs.filter(([, value]) => value != null && value !== false).map(([name, value]) => [h.dt(name), h.dd(value)]),
  );

export const statTile = (label, value, note, ...more) =>
  h.div(
    { class: "stat" },
    h.div({ class: "stat-label" }, label),
    h.div({ class: "stat-value" }, value),
    h.div({ class: "stat-note" }, note),
    more,
  );

/** The clipboard API is missing over plain HTTP, where the console often runs. */
function copyText(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  toast(copied ? "Copied" : "The browser would not copy. Select the text instead.");
}

export const copyButton = (what, text) => iconButton("copy", `Copy ${what}`, () => copyText(text));

export const codeBlock = (text, what = "this") => h.div({ class: "code-block" }, h.pre(text), copyButton(what, text));
