import { useMemo, useState } from "preact/hooks";
import { api } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { BROWSER_ZONE, formatDuration } from "../app/format.js";
import { useLive } from "../app/live.js";
import { Chart, chartFigures } from "./chart.js";
import { emptyState, loadState, segmented } from "./controls.js";

const HOUR_MS = 3_600_000;
const SPANS = [
  [HOUR_MS, "1 h"],
  [6 * HOUR_MS, "6 h"],
  [24 * HOUR_MS, "1 d"],
  [7 * 24 * HOUR_MS, "7 d"],
  [30 * 24 * HOUR_MS, "30 d"],
  [365 * 24 * HOUR_MS, "1 y"],
];
const LEAST_SPAN_MS = 60_000;
const LINES = [
  { label: "Mean", color: 0, rounded: true },
  { label: "Min", color: 0, extreme: -1 },
  { label: "Max", color: 0, extreme: 1 },
];

/** Breaks the line where a device was silent for far longer than is its habit. */
function columnsOf(points) {
  const pauses = points
    .slice(1)
    .map(([time], index) => time - points[index][0])
    .sort((one, other) => one - other);
  const longest = 10 * pauses[Math.floor(pauses.length * 0.9)];
  const rows = points.flatMap(([time, min, mean, max], index) => {
    const row = [time / 1000, mean, min, max];
    return index > 0 && time - points[index - 1][0] > longest ? [[(time - 1) / 1000, null, null, null], row] : [row];
  });
  return [0, 1, 2, 3].map((column) => rows.map((row) => row[column]));
}

/** Numbers that began only moments ago are loaded again more finely, or they would be a speck at the chart's edge. */
async function loadSeries(source, { span, until, fit, unit }, signal) {
  const load = (length, end) => api.get("history/series", { ...source, unit, span: `${length}ms`, until: end }, signal);
  const series = await load(span, until);
  const age = Date.parse(series.until) - series.points[0]?.[0];
  if (!(fit && age < span / 2)) return series;
  // What came earlier in the hour in another unit must stay on offer.
  return { ...(await load(Math.max(LEAST_SPAN_MS, age + series.step_ms), series.until)), units: series.units };
}

function summary({ points, count, step_ms, unit }) {
  const figures = {
    min: Math.min(...points.map((point) => point[1])),
    mean: points.reduce((sum, point) => sum + point[2] * point[4], 0) / count,
    max: Math.max(...points.map((point) => point[3])),
    count,
  };
  return h.div(
    { class: "chart-summary" },
    chartFigures(figures, unit),
    h.span(
      { class: "push" },
      count > points.length && `Steps of ${formatDuration(step_ms)} · `,
      `${BROWSER_ZONE} time`,
      h.span({ class: "wide" }, " · drag to zoom"),
    ),
  );
}

/** Charts a device's entity or a topic, as `source` names it to the API. */
export const HistoryChart = component(({ title, source, height }) => {
  const [view, setView] = useState({ span: HOUR_MS, fit: true });
  const key = JSON.stringify(source);
  const live = useLive(async (signal) => ({ ...(await loadSeries(source, view, signal)), key }), [key, view], {
    rest: 20,
  });
  const series = live.data?.key === key ? live.data : undefined;
  const data = useMemo(() => series && columnsOf(series.points), [series]);
  const onZoom = (from, to) =>
    setView({ span: Math.max(1, Math.round((to - from) * 1000)), until: Math.round(to * 1000), unit: view.unit });

  return h.div(
    { class: "history-chart" },
    h.div(
      { class: "section-head" },
      h.h3(h.bdi(title)),
      segmented("Time span", SPANS, view.until ? null : view.span, (span) => setView({ span, fit: span === HOUR_MS })),
    ),
    loadState({ ...live, data: series }),
    series?.units.length > 1 &&
      h.div(
        { class: "actions units" },
        h.span({ class: "hint" }, "The unit changed in this span. Show the readings in"),
        segmented(
          "Unit",
          series.units.map((unit) => [unit ?? "", h.bdi(unit ?? "no unit")]),
          series.unit ?? "",
          (unit) => setView({ ...view, unit }),
        ),
      ),
    series?.count === 0 && emptyState("No numbers in this span", "Choose a longer one, or wait for the next message."),
    series?.count > 0 && [
      Chart({
        label: `Chart of ${title}`,
        series: LINES,
        band: [3, 2],
        data,
        unit: series.unit,
        height,
        onZoom,
        range: [Date.parse(series.since) / 1000, Date.parse(series.until) / 1000],
      }),
      summary(series),
    ],
  );
});
