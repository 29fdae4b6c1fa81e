import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../app/api.js";
import { classes, component, h } from "../app/dom.js";
import { countOf, formatAgo, formatCount } from "../app/format.js";
import { useLive, useSettled } from "../app/live.js";
import { nodeNow, nodeStore } from "../app/node.js";
import { goTo, linkTo } from "../app/router.js";
import { createStore, useStore } from "../app/store.js";
import {
  adminButton,
  button,
  emptyState,
  loadState,
  muted,
  notice,
  pageHeader,
  searchBox,
} from "../components/controls.js";
import { attempt } from "../components/feedback.js";
import { icon } from "../components/icons.js";
import { payloadLine } from "../components/payload.js";

// The node holds the tree, and the page only the rows in view, so its work is the same for any number of topics.
const ROW_HEIGHT = 28;
const BLOCK_ROWS = 20;
const WINDOW_ROWS = 120;
const SMALL_TREE = 200;
const FRESH_MS = 1500;

/** Null until the tree has first been shown. */
const openStore = createStore(null);
const searchStore = createStore("");

const parentOf = (topic) => topic.slice(0, topic.lastIndexOf("/"));
const ancestorsOf = (topic) => [...topic.matchAll(/\//g)].map(({ index }) => topic.slice(0, index));
const openBranches = (topics) => openStore.set([...new Set([...(openStore.value ?? []), ...topics])]);
const closeBranch = (topic) => openStore.set(openStore.value.filter((other) => other !== topic));

/** A small tree starts out open, so that values show at once. Announcements would only be in their way. */
async function openSmallTree() {
  const { rows } = await api.post("topics/tree", { search: "#", limit: SMALL_TREE });
  const announcements = `${nodeStore.value.overview.discovery_prefix}/`;
  openBranches(rows.filter(({ topic }) => !topic.startsWith(announcements)).flatMap(({ topic }) => ancestorsOf(topic)));
}

function treeRow(row, { index, flat, open, selected, active, onClick, onToggle }) {
  const branch = !flat && row.children > 0;
  const fresh = row.last && nodeNow() - Date.parse(row.last.time) < FRESH_MS;
  const name = flat ? row.topic : row.name;
  return h.div(
    {
      key: row.topic,
      id: `topic-row-${index}`,
      role: "treeitem",
      class: classes("tree-row", active && "active"),
      "aria-level": flat ? 1 : row.depth + 1,
      "aria-expanded": branch ? open : undefined,
      "aria-selected": selected,
      style: { top: `${index * ROW_HEIGHT}px`, "--depth": flat ? 0 : Math.min(row.depth, 12) },
      onClick,
    },
    h.span({ class: "twisty", onClick: branch ? onToggle : undefined }, branch && icon("chevron")),
    h.bdi({ class: "name" }, name || muted("(empty)")),
    row.retained && h.abbr({ class: "retained", title: "Retained" }, "R"),
    h.span({ class: "value" }, row.last ? payloadLine(row.last) : muted(countOf(row.topics, "topic"))),
    row.messages > 0 &&
      h.span(
        { class: classes("count", fresh && "fresh"), title: "Messages since the tree was opened" },
        formatCount(row.messages),
      ),
  );
}

function emptyTree(search) {
  return search
    ? emptyState("No topic matches", "Search for a part of a name, or with a filter such as tele/+/SENSOR.")
    : emptyState(
        "No topics yet",
        "They appear here as messages arrive.",
        adminButton("Publish one", { href: linkTo("test-client") }),
      );
}

/** The tree looks back only so far. What it lacks, history may have. */
const QuietTopics = component(({ tree: { search, total, loading } }) => {
  const stored = nodeStore.value.overview.history !== "off";
  const live = useLive(
    async (signal) => (loading ? undefined : stored ? api.get("history/topics", { search }, signal) : { items: [] }),
    [loading],
    { every: 60_000 },
  );
  if (!live.data) return (total === 0 || live.error) && loadState(live);
  const { items, more } = live.data;
  if (items.length === 0) return total === 0 && emptyTree(search);
  const link = ({ topic, time }) =>
    h.li({ key: topic }, h.a({ href: linkTo("topics", { topic }) }, h.bdi(topic), muted(formatAgo(time))));
  return h.section(
    { class: "quiet-topics" },
    h.h3("Only in history"),
    h.ul(items.map(link)),
    more && h.p({ class: "hint" }, "There may be more. Narrow the search."),
  );
});

export const TopicTree = component(({ selected }) => {
  const open = useStore(openStore);
  const typed = useStore(searchStore);
  const search = useSettled(typed.trim(), 200);
  const [offset, setOffset] = useState(0);
  const [cursor, setCursor] = useState(0);
  const scroller = useRef();
  const revealed = useRef();
  const live = useLive(
    async (signal) => {
      const find = revealed.current === selected ? undefined : selected;
      const window = await api.post("topics/tree", { open, search, find, offset, limit: WINDOW_ROWS }, signal);
      return { ...window, find, search, flat: search !== "" };
    },
    [open, search, offset, selected],
    { every: 1000 },
  );
  const tree = live.data;
  const isOpen = (row) => open?.includes(row.topic) ?? false;
  const expandLevel = () => openBranches(tree.rows.filter((row) => row.children > 0).map((row) => row.topic));
  const toggle = (row) => (isOpen(row) ? closeBranch(row.topic) : openBranches([row.topic]));

  useEffect(() => {
    if (selected !== undefined && ancestorsOf(selected).some((topic) => !open?.includes(topic)))
      openBranches(ancestorsOf(selected));
  }, [selected]);
  useEffect(() => {
    if (open === null && tree?.topics > 0 && tree.topics <= SMALL_TREE && !tree.loading) attempt(openSmallTree);
  }, [tree]);
  useEffect(() => moveTo(0), [search]);

  // A link can select a topic that is out of view, or that an earlier search would hide.
  useEffect(() => {
    if (selected !== undefined) searchStore.set("");
  }, []);
  useEffect(() => {
    if (tree?.found >= 0 && tree.find === selected && tree.search === typed.trim() && revealed.current !== selected) {
      // While topics are still being added above it, its row moves.
      if (!tree.loading) revealed.current = selected;
      moveTo(tree.found);
    }
  }, [tree]);

  function moveTo(wanted) {
    const index = Math.max(0, Math.min(wanted, (tree?.total ?? 1) - 1));
    const { scrollTop, clientHeight } = scroller.current;
    scroller.current.scrollTop = Math.min(
      index * ROW_HEIGHT,
      Math.max(scrollTop, (index + 1) * ROW_HEIGHT - clientHeight),
    );
    setCursor(index);
  }

  function choose(row, index) {
    setCursor(index);
    if (row.last) goTo("topics", { topic: row.topic });
    else toggle(row);
  }

  function moveOut(row) {
    const parent = row.depth > 0 ? tree.rows.findIndex((other) => other.topic === parentOf(row.topic)) : -1;
    if (isOpen(row)) toggle(row);
    else if (parent >= 0) moveTo(tree.offset + parent);
  }

  function onKeyDown(event) {
    const row = tree?.rows[cursor - tree.offset];
    const action = {
      ArrowDown: () => moveTo(cursor + 1),
      ArrowUp: () => moveTo(cursor - 1),
      PageDown: () => moveTo(cursor + BLOCK_ROWS),
      PageUp: () => moveTo(cursor - BLOCK_ROWS),
      Home: () => moveTo(0),
      End: () => moveTo(Infinity),
      ArrowRight: () => row?.children > 0 && (isOpen(row) ? moveTo(cursor + 1) : toggle(row)),
      ArrowLeft: () => row && moveOut(row),
      Enter: () => row && choose(row, cursor),
    }[event.key];
    if (action && event.target === scroller.current) {
      event.preventDefault();
      action();
    }
  }

  const onScroll = ({ target }) =>
    setOffset(Math.max(0, Math.floor(target.scrollTop / ROW_HEIGHT / BLOCK_ROWS) - 1) * BLOCK_ROWS);

  const rows = tree?.rows.map((row, place) => {
    const index = tree.offset + place;
    const onToggle = (event) => {
      event.stopPropagation();
      toggle(row);
    };
    return treeRow(row, {
      index,
      flat: tree.flat,
      open: isOpen(row),
      selected: row.topic === selected,
      active: index === cursor,
      onClick: () => choose(row, index),
      onToggle,
    });
  });

  return h.section(
    { class: "topic-tree" },
    pageHeader({
      title: "Topics",
      beside: tree && muted(tree.flat && `${formatCount(tree.total)} of `, formatCount(tree.topics)),
      tools: tree?.total > 0 &&
        !tree.flat && [
          button("Expand", { kind: "quiet small", onClick: expandLevel }),
          button("Collapse", { kind: "quiet small", onClick: () => openStore.set([]) }),
        ],
    }),
    searchBox("Search, or filter with + and #", typed, searchStore.set),
    loadState(live),
    tree?.full && notice("warn", "There are more topics than the console keeps, so some are missing here."),
    h.div(
      {
        class: classes("tree", tree?.total === 0 && "bare"),
        ref: scroller,
        role: "tree",
        tabIndex: 0,
        "aria-label": "Topics",
        "aria-activedescendant": `topic-row-${cursor}`,
        onKeyDown,
        onScroll,
      },
      h.div({ style: { height: `${(tree?.total ?? 0) * ROW_HEIGHT}px` } }, rows),
    ),
    tree && (tree.flat || tree.total === 0) && QuietTopics({ key: tree.search, tree }),
  );
});
