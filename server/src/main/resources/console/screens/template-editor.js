import { useRef, useState } from "preact/hooks";
import { api } from "../app/api.js";
import { classes, component, h } from "../app/dom.js";
import { formatAgo, NOTHING } from "../app/format.js";
import { jsonLines } from "../app/json.js";
import { useLive, useSettled } from "../app/live.js";
import { actions, button, codeBlock, facts, iconButton, loadState, mono, muted } from "../components/controls.js";
import { Editor } from "../components/editor.js";
import { attempt } from "../components/feedback.js";
import { integrationOf, typeOf } from "./integration-draft.js";
import { shapingOf } from "./shaping-draft.js";

const MAX_OFFERED_FIELDS = 200;

/** The table that a plain INSERT of placeholders needs. Null for any other statement. */
function createTableFor({ sql, bindings, column_types }) {
  const [, table, columnList, valueList] =
    sql.match(/^\s*INSERT\s+INTO\s+([\w."]+)\s*\(([^()]*)\)\s*VALUES\s*\(([^()]*)\)\s*;?\s*$/i) ?? [];
  if (!table) return null;
  const columns = columnList.split(",").map((column) => column.trim());
  const types = valueList.split(",").map((value) => {
    const [, name, cast] = value.trim().match(/^\$\{(.*)\}(?:::(.+))?$/) ?? [];
    const type = bindings.find((binding) => binding.name === name)?.type;
    return cast ?? column_types[type] ?? (type === "payload_field" ? "text" : type);
  });
  if (types.length !== columns.length || types.includes(undefined)) return null;
  return `CREATE TABLE ${table} (\n${columns.map((column, index) => `  ${column} ${types[index]}`).join(",\n")}\n);`;
}

/** The placeholders that only this message has: those of its payload and its properties. */
function placeholdersIn(message) {
  if (!message) return [];
  const step = (key) =>
    typeof key === "number" ? `[${key}]` : /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  const leaves = (jsonLines(message.payload) ?? []).filter(({ kind, path }) => kind !== "bracket" && path.length > 0);
  return [
    ...leaves.slice(0, MAX_OFFERED_FIELDS).map(({ path }) => `payload${path.map(step).join("")}`),
    ...message.user_properties.map(({ name }) => `props.${name}`),
  ];
}

async function loadPreview(draft, name, pinned, signal) {
  const { topics, exclude, events, metadata } = integrationOf(draft);
  const request = {
    name: draft.name,
    // The preview needs only the dialect, so the address and its secrets stay out of it.
    to: typeOf(draft).example,
    topics: topics.length > 0 ? topics : ["#"],
    exclude,
    events,
    metadata,
    ...shapingOf(draft),
    [name]: draft[name],
    prefer_topic: pinned.current,
  };
  const preview = await api.post("templates/preview", request, signal);
  pinned.current = preview.message?.topic;
  return { ...preview, sql: draft[name] };
}

function previewPanel({ message, event, bindings }, forEvents) {
  const sample = message ?? event;
  const value = (binding) => {
    if (!sample) return muted(NOTHING);
    // The id comes from the log, which a sample does not.
    if (binding.name === "id") return muted(`Unique to each ${forEvents ? "event" : "message"}`);
    return binding.value === null ? muted("NULL") : mono(binding.value);
  };
  return h.div(
    { class: "preview" },
    h.h4("Preview"),
    h.p(
      { class: "hint" },
      sample
        ? ["Bound to ", mono(message?.topic ?? event.event_type), `, ${formatAgo(sample.time)}.`]
        : forEvents
          ? "No such event has happened lately. Connect a client to see its values here."
          : "No recent message matches the filters. Publish one to see its values here.",
    ),
    facts(bindings.map((binding) => [mono(`\${${binding.name}}`), value(binding)])),
  );
}

function tablePanel(statement, embedded) {
  const create = () => attempt(() => api.post("sql/write", { sql: statement }), "The table is created");
  return h.div(
    h.h4("Its table"),
    h.p(
      { class: "hint" },
      embedded ? "Create it once, unless it exists." : "Run this once in the database, unless the table exists.",
    ),
    codeBlock(statement),
    embedded && button("Create table", { kind: "small", onClick: create }),
  );
}

/** Edits one of a draft's two templates, with the values that it would get and the table that it needs. */
export const TemplateEditor = component(({ form, name, label }) => {
  const draft = useSettled(form.values, 300);
  // The preview keeps to one topic, or its values and the fields on offer would change with every message.
  const pinned = useRef();
  const live = useLive((signal) => loadPreview(draft, name, pinned, signal), [draft], { every: 3000, rest: 20 });
  const [full, setFull] = useState(false);
  const preview = live.data;
  const error = form.errorOf(name) ?? (preview?.sql === form.values[name] ? preview.problem : null);
  // Half-typed SQL is wrong most of the time, and the page would jump if the panels came and went with that.
  const sound = useRef();
  if (preview && !preview.problem) sound.current = preview;
  const statement = sound.current && createTableFor(sound.current);
  const placeholders = preview && [...placeholdersIn(preview.message), ...preview.placeholders];
  const onKeyDown = (event) => event.key === "Escape" && !event.defaultPrevented && setFull(false);
  // Tab would otherwise go on to controls that the full screen hides.
  const onFocusOut = ({ currentTarget, relatedTarget }) =>
    relatedTarget?.closest("main") && !currentTarget.contains(relatedTarget) && setFull(false);

  return h.section(
    { class: classes("template", full && "full"), tabIndex: -1, "aria-label": label, onKeyDown, onFocusOut },
    h.div(
      { class: "section-head" },
      h.h3(label),
      actions(
        h.span({ class: "hint" }, "Type $ for placeholders"),
        iconButton(full ? "close" : "expand", full ? "Leave full screen" : "Full screen", () => setFull(!full)),
      ),
    ),
    Editor({
      id: form.idOf(name),
      label,
      value: form.values[name],
      onChange: (sql) => form.set({ [name]: sql }),
      placeholders,
      invalid: Boolean(error),
    }),
    error && h.p({ class: "error", role: "alert" }, error),
    loadState(live),
    sound.current &&
      h.div(
        { class: classes("template-panels", preview.problem && "stale") },
        previewPanel(sound.current, name === "events_sql"),
        statement && tablePanel(statement, draft.type === "embedded"),
      ),
  );
});
