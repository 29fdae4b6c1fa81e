import { useEffect, useRef, useState } from "preact/hooks";
import { api, ApiError, apiPath, send } from "../app/api.js";
import { saveFile } from "../app/csv.js";
import { component, h } from "../app/dom.js";
import { formatCount } from "../app/format.js";
import { parseExactly } from "../app/json.js";
import { useLive } from "../app/live.js";
import { nodeStore } from "../app/node.js";
import { replaceWith } from "../app/router.js";
import {
  actions,
  button,
  card,
  emptyState,
  loadState,
  mono,
  muted,
  notice,
  pageHeader,
} from "../components/controls.js";
import { Editor, pointAt } from "../components/editor.js";
import { attempt, toast } from "../components/feedback.js";
import { Expandable } from "../components/payload.js";
import { importButton } from "./import.js";
import { SqlResult } from "./sql-result.js";

const DRAFT_KEY = "millrace.sql";
const MAX_SHOWN_ROWS = 10_000;
const MAX_CSV_ROWS = 1_000_000;
const TIMEOUT = "5m";

const SCHEMA = `SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
  WHERE NOT internal AND database_name = current_database() AND NOT starts_with(table_name, 'millrace_')
  ORDER BY schema_name <> 'main', schema_name, table_name, column_index`;
const RESERVED = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')";

const EXAMPLES = [
  ["Latest messages", "SELECT time, topic, payload\nFROM messages\nORDER BY time DESC\nLIMIT 100"],
  [
    "Busiest topics",
    "SELECT topic, count(*) AS messages\nFROM messages\nGROUP BY topic\nORDER BY messages DESC\nLIMIT 20",
  ],
  [
    "Temperatures by the minute",
    "SELECT time_bucket(INTERVAL 1 MINUTE, time) AS minute, device, round(avg(value), 2) AS celsius\nFROM readings\nWHERE unit = '°C' AND time > now() - INTERVAL 1 DAY\nGROUP BY ALL\nORDER BY minute",
  ],
];

async function loadTables(signal) {
  const ask = async (sql) => (await api.post("sql", { sql }, signal)).rows;
  const rows = await ask(SCHEMA);
  const reserved = new Set((await ask(RESERVED)).flat());
  const identifier = (name) =>
    /^[a-z_][a-z0-9_]*$/.test(name) && !reserved.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
  return [
    ...Map.groupBy(rows, ([schema, table]) =>
      (schema === "main" ? [table] : [schema, table]).map(identifier).join("."),
    ),
  ].map(([name, columns]) => ({
    name,
    columns: columns.map(([, , column, type]) => ({ name: identifier(column), type })),
  }));
}

function schemaPanel(live, insert, run) {
  const column = ({ name, type }) =>
    h.button(
      { type: "button", title: "Insert the name", onClick: () => insert(name) },
      mono(name),
      muted(type.toLowerCase().replace("timestamp with time zone", "timestamptz")),
    );
  const table = ({ name, columns }) =>
    Expandable({
      key: name,
      startsOpen: name === "messages" || name === "readings",
      summary: mono(name),
      details: () => [
        columns.map(column),
        h.button(
          { type: "button", class: "peek", onClick: () => run(`SELECT *\nFROM ${name}\nLIMIT 100`) },
          "Show rows",
        ),
      ],
    });
  return card({ title: "Tables", class: "schema", flush: true }, loadState(live), live.data?.map(table));
}

const cancelQuery = (id) => api.delete(apiPath`sql/queries/${id}`);

export const SqlScreen = component(({ params }) => {
  const [sql, setSql] = useState(params.sql ?? sessionStorage.getItem(DRAFT_KEY) ?? EXAMPLES[0][1]);
  const [result, setResult] = useState(null);
  const [error, setError] = useState(null);
  const [running, setRunning] = useState(null);
  const editor = useRef();
  const tables = useLive(loadTables, [], { every: 15_000 });
  useEffect(() => sessionStorage.setItem(DRAFT_KEY, sql), [sql]);
  // A link's query becomes the draft. Left in the address, it would undo every edit at a reload.
  useEffect(() => {
    if (params.sql === undefined) return;
    setSql(params.sql);
    replaceWith("sql");
  }, [params.sql]);
  // Leaving the screen cancels the query. Most often it has ended, and there is nothing to cancel.
  const pending = useRef();
  pending.current = running;
  useEffect(() => () => pending.current && cancelQuery(pending.current).catch(() => {}), []);

  async function execute(body, accept, read) {
    if (running) return;
    const id = `console-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
    setRunning(id);
    setError(null);
    try {
      await read(await send("POST", "api/sql", { body: { ...body, id, timeout: TIMEOUT }, accept }));
    } catch (failure) {
      const [, line, column] = failure.message.match(/^line (\d+), column (\d+)/) ?? [];
      if (line && editor.current.getValue() === body.sql) pointAt(editor.current, Number(line), Number(column));
      setError(
        failure instanceof ApiError
          ? failure.message
          : "The result broke off: the query was cancelled or failed, or the node stopped.",
      );
    } finally {
      setRunning(null);
    }
  }

  function run(text) {
    const started = performance.now();
    setSql(text);
    execute({ sql: text, max_rows: MAX_SHOWN_ROWS }, undefined, async (response) => {
      setResult({ ...parseExactly(await response.text()), sql: text, took: performance.now() - started });
    });
  }

  const download = () =>
    execute({ sql: result.sql, max_rows: MAX_CSV_ROWS }, "text/csv", async (response) => {
      saveFile("millrace.csv", await response.blob());
      if (response.headers.get("Millrace-Truncated") === "true") {
        toast(
          `The file has only the first ${formatCount(MAX_CSV_ROWS)} rows. For all, use millrace sql --output.`,
          "bad",
        );
      }
    });

  function insert(text) {
    editor.current.replaceSelection(text);
    editor.current.focus();
  }

  const words = [
    ...new Set(tables.data?.flatMap(({ name, columns }) => [name, ...columns.map((column) => column.name)])),
  ];
  return [
    pageHeader({ title: "SQL", beside: muted("Embedded DuckDB, read-only"), tools: importButton(tables.refresh) }),
    !["embedded", "off"].includes(nodeStore.value.overview.history) &&
      notice("warn", "History is kept in another database, so messages and readings do not arrive in this database."),
    h.div(
      { class: "columns sql" },
      h.div(
        { class: "stack" },
        Editor({
          id: "field-query",
          label: "Query",
          value: sql,
          onChange: setSql,
          onRun: () => run(editor.current.getValue()),
          words,
          handle: editor,
          invalid: error !== null,
        }),
        actions(
          button("Run", { kind: "primary", "aria-busy": running !== null, onClick: () => run(sql) }),
          running && button("Cancel", { onClick: () => attempt(() => cancelQuery(running)) }),
          h.span(
            { class: "hint wide" },
            h.kbd("Ctrl"),
            " ",
            h.kbd("Enter"),
            " runs, ",
            h.kbd("Ctrl"),
            " ",
            h.kbd("Space"),
            " completes",
          ),
        ),
        error && notice("bad", h.pre(error)),
        result
          ? SqlResult({ key: result.sql, result, stale: running !== null || error !== null, onDownloadAll: download })
          : card(
              {},
              emptyState(
                "Run a query",
                "Or start from one of these.",
                actions(EXAMPLES.map(([title, text]) => button(title, { onClick: () => run(text) }))),
              ),
            ),
      ),
      schemaPanel(tables, insert, run),
    ),
  ];
});
