import { useState } from "preact/hooks";
import { classes, component, h } from "../app/dom.js";
import { cellText, csvOf, saveFile } from "../app/csv.js";
import { countOf, formatDuration } from "../app/format.js";
import { button, card, emptyState, muted, segmented } from "../components/controls.js";
import { dataTable, useSlice } from "../components/table.js";
import { isNumeric, ResultChart } from "./sql-chart.js";

const MAX_CELL_CHARACTERS = 1000;

function resultCell(value) {
  if (value === null) return muted("NULL");
  const text = cellText(value);
  return h.bdi(
    { class: "mono", title: text.length > 40 ? text.slice(0, 10 * MAX_CELL_CHARACTERS) : undefined },
    text.slice(0, MAX_CELL_CHARACTERS),
  );
}

const ResultTable = component(({ columns, rows }) => {
  const { items, pager } = useSlice(rows);
  const shown = columns.map((column, index) => ({
    title: [h.bdi({ title: column.type }, column.name), column.type === "TIMESTAMP WITH TIME ZONE" && " (UTC)"],
    look: isNumeric(column) ? "number" : undefined,
    cell: (row) => resultCell(row[index]),
  }));
  return [dataTable(shown, items), pager];
});

export const SqlResult = component(({ result, stale, onDownloadAll }) => {
  const [view, setView] = useState("table");
  const title = [
    result.truncated && "First ",
    countOf(result.rows.length, "row"),
    " ",
    muted(`in ${formatDuration(result.took)}`),
  ];
  const tools = [
    segmented(
      "View",
      [
        ["table", "Table"],
        ["chart", "Chart"],
      ],
      view,
      setView,
    ),
    button("Download CSV", {
      kind: "small",
      title: "The rows that are shown here",
      onClick: () => saveFile("millrace.csv", new Blob([csvOf(result)], { type: "text/csv" })),
    }),
    result.truncated && button("Run again for a CSV of all rows", { kind: "small", onClick: onDownloadAll }),
  ];
  return card(
    { title, tools, flush: true, class: classes("result", stale && "stale") },
    view === "table" ? ResultTable(result) : ResultChart({ result }),
    result.rows.length === 0 &&
      view === "table" &&
      emptyState("No rows", "Widen the query, or publish something first."),
  );
});
