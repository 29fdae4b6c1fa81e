import { useEffect, useState } from "preact/hooks";
import { api } from "../app/api.js";
import { h } from "../app/dom.js";
import { formatCount } from "../app/format.js";
import { useLive } from "../app/live.js";
import { linkTo } from "../app/router.js";
import { button, card, loadState, muted } from "./controls.js";

const PAGE_SIZE = 100;

/**
 * Columns are { title, cell, look }, where the look is a class: "number", "tools", or "wide" for a column that a narrow
 * screen leaves out.
 */
export function dataTable(columns, rows, keyOf = (_, index) => index) {
  return h.div(
    { class: "table-scroll" },
    h.table(
      h.thead(h.tr(columns.map(({ title, look }) => h.th({ scope: "col", class: look }, title)))),
      h.tbody(
        rows.map((row, index) =>
          h.tr(
            { key: keyOf(row, index) },
            columns.map(({ title, cell, look }) =>
              h.td({ class: look, "data-title": typeof title === "string" ? title : undefined }, cell(row)),
            ),
          ),
        ),
      ),
    ),
  );
}

/** A cell of two lines. */
export const stacked = (main, note) => h.div({ class: "stacked" }, h.div(main), note && h.div({ class: "note" }, note));

export const rowLink = (text, screen, params) => h.a({ class: "row-link", href: linkTo(screen, params) }, h.bdi(text));

function pager(page, hasNext, turnTo, note) {
  return (
    (page > 0 || hasNext) &&
    h.div(
      { class: "pager" },
      muted(note),
      button("Previous", { kind: "small", disabled: page === 0, onClick: () => turnTo(page - 1) }),
      button("Next", { kind: "small", disabled: !hasNext, onClick: () => turnTo(page + 1) }),
    )
  );
}

/** Pages of a list that the browser holds whole. */
export function useSlice(items) {
  const [wanted, setPage] = useState(0);
  const page = Math.max(0, Math.min(wanted, Math.ceil(items.length / PAGE_SIZE) - 1));
  const end = Math.min(items.length, (page + 1) * PAGE_SIZE);
  const note = `${formatCount(page * PAGE_SIZE + 1)} to ${formatCount(end)} of ${formatCount(items.length)}`;
  return { items: items.slice(page * PAGE_SIZE, end), pager: pager(page, end < items.length, setPage, note) };
}

/** The key just before all that start with the prefix, so that a sorted list can be searched by paging alone. */
const justBefore = (prefix) =>
  `${prefix.slice(0, -1)}${String.fromCharCode(prefix.charCodeAt(prefix.length - 1) - 1)}\uffff`;

/** Live pages of one of the API's lists, if need be only the items whose `key` starts with `prefix`. */
export function usePages(path, { key, prefix: typed = "" } = {}) {
  const prefix = typed.trim();
  const [trail, setTrail] = useState({ prefix, cursors: [] });
  const cursors = trail.prefix === prefix ? trail.cursors : [];
  const after = cursors.at(-1) ?? (prefix ? justBefore(prefix) : null);
  const live = useLive(
    async (signal) => ({ ...(await api.get(path, { after, limit: PAGE_SIZE }, signal)), after }),
    [path, after],
  );
  const matches = (item) => !prefix || item[key].startsWith(prefix);
  const next = live.data?.next && matches(live.data.items.at(-1)) ? live.data.next : null;
  const turnTo = (page) => setTrail({ prefix, cursors: [...cursors, next].slice(0, page) });
  // All that was on this page has gone, as after a retry or a deletion.
  useEffect(() => {
    if (cursors.length > 0 && live.data?.after === after && !live.data.items.some(matches)) turnTo(cursors.length - 1);
  }, [live.data]);
  return {
    ...live,
    items: live.data?.items.filter(matches),
    pager: pager(cursors.length, Boolean(next), turnTo, `Page ${cursors.length + 1}`),
  };
}

/** What usePages gave as a table, or `none` if the list is empty. */
export const pagedTable = (pages, columns, keyOf, none) => [
  loadState(pages),
  pages.items &&
    card(
      { flush: true, class: "folding" },
      pages.items.length > 0 ? dataTable(columns, pages.items, keyOf) : none,
      pages.pager,
    ),
];
