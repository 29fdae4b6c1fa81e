import uPlot from "../vendor/uplot.js";
import { useEffect, useRef } from "preact/hooks";
import { component, h } from "../app/dom.js";
import { countOf, formatAxis, formatRounded, formatTime, formatValue, NOTHING } from "../app/format.js";
import { useStore } from "../app/store.js";
import { themeColor, themeStore } from "../app/theme.js";

export const MAX_SERIES = 8;
const FONT = "11px Inter, system-ui, sans-serif";
const MAX_DOTS = 40;

// For each size of tick: its least length in seconds, its label, and what to add when the year, month or day changes.
const TIME_LABELS = [
  [31_536_000, "{YYYY}", null, null, null, null, null, null, 1],
  [2_419_200, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86_400, "{MMM} {D}", "\n{YYYY}", null, null, null, null, null, 1],
  [60, "{HH}:{mm}", "\n{MMM} {D}", null, "\n{MMM} {D}", null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", null, null, null, null, null, null, 1],
  [0.001, "{ss}.{fff}", null, null, null, null, null, null, 1],
];

const DAY = 86_400;
const UTC_STEPS = [0.001, 0.01, 0.1, 1, 5, 15, 30, 60, 300, 900, 1800, 3600, 10_800, 21_600, 43_200].concat(
  [1, 2, 7, 14, 30, 91, 365, 1826, 3652, 36_524, 365_242].map((days) => days * DAY),
);

const isoOf = (seconds) => new Date(Math.round(seconds * 1000)).toISOString();

/** The library can show another zone only by shifting local dates, which goes wrong where the local clocks change. */
function utcLabels(_, ticks, _axis, _space, step) {
  return ticks.map((tick, index) => {
    const [day, time] = isoOf(tick).split("T");
    if (step >= DAY) return day;
    const clock = time.slice(0, step >= 60 ? 5 : step >= 1 ? 8 : 12);
    return index > 0 && isoOf(ticks[index - 1]).startsWith(day) ? clock : `${clock}\n${day}`;
  });
}

const translucent = (color, alpha) => color.replace("rgb(", "rgba(").replace(")", `, ${alpha})`);

function axes({ time, utc, categories }) {
  const shared = { stroke: themeColor("muted"), font: FONT, ticks: { show: false } };
  const x = { ...shared, grid: { show: false }, space: 90, size: 36 };
  if (time) x.values = TIME_LABELS;
  else if (utc) Object.assign(x, { values: utcLabels, incrs: UTC_STEPS.filter((step) => utc !== "days" || step >= DAY) });
  else x.values = (_, ticks) => formatAxis(ticks);
  if (categories) {
    x.incrs = [1, 2, 5, 10, 20, 50, 100, 1000];
    x.values = (_, ticks, _axis, space) => {
      const tooLong = new RegExp(`^(.{${Math.max(13, Math.floor(space / 7))}}).{2,}`, "su");
      return ticks.map((tick) => (categories[tick] ?? "").replace(tooLong, "$1…"));
    };
  }
  const y = {
    ...shared,
    grid: { stroke: themeColor("line"), width: 1 },
    values: (_, ticks) => formatAxis(ticks),
    size: (_, labels) => 16 + 7 * Math.max(2, ...(labels ?? []).map((label) => label.length)),
  };
  return [x, y];
}

/** A line through many values shows neither one that stands alone nor a spike of one pixel's width, so these get dots. */
function marked(values, extreme, spanGaps) {
  const present = [...values.keys()].filter((index) => values[index] != null);
  if (extreme) return present.length > 0 ? [present.reduce((best, next) => (extreme * (values[next] - values[best]) > 0 ? next : best))] : null;
  const alone = (index) => (spanGaps ? present.length === 1 : values[index - 1] == null && values[index + 1] == null);
  return present.filter(alone);
}

/** `extreme` is 1 for a line of maxima, and -1 for one of minima. */
function line({ label, color, extreme, area, rounded }, index, { unit, categories, spanGaps, fromZero, series }) {
  const stroke = themeColor(`series-${color ?? index}`);
  const side = series.length === 2 ? 2 * index - 1 : 0;
  const bars = categories &&
    series.length <= 2 && {
      paths: uPlot.paths.bars({ size: [0.7 / series.length, 64], align: side }),
      fill: stroke,
      points: { show: false },
    };
  return {
    label,
    spanGaps,
    stroke: extreme ? translucent(stroke, 0.55) : stroke,
    width: extreme ? 1 : 1.75,
    fill: area ? translucent(stroke, 0.1) : undefined,
    points: {
      show: (plot) => !extreme && (categories || !fromZero) && plot.data[0].length <= MAX_DOTS,
      filter: (plot, own, all) => (all ? null : marked(plot.data[own], extreme, spanGaps)),
      size: extreme ? 7 : 4,
      stroke,
      fill: stroke,
    },
    value: (_, number) => (number == null ? NOTHING : `${(rounded ? formatRounded : formatValue)(number)} ${unit ?? ""}`),
    ...bars,
  };
}

function options(props, latest) {
  const { series, time = true, utc, categories, band, fromZero, height = 240, xLabel = "Time" } = props;
  function xValue(_, x) {
    if (x == null) return NOTHING;
    if (categories) return categories[x];
    if (utc) return utc === "days" ? isoOf(x).split("T")[0] : isoOf(x).replace(".000", "");
    return time ? formatTime(x * 1000) : formatValue(x);
  }
  const zoom = (plot) => {
    const { left, width } = plot.select;
    if (width > 0) latest.current.onZoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ width: 0, height: 0 }, false);
  };
  return {
    width: 300,
    height,
    padding: [10, utc ? 36 : 24, 0, 0],
    series: [{ label: xLabel, value: xValue }, ...series.map((each, index) => line(each, index, props))],
    bands: band ? [{ series: band, fill: translucent(themeColor("series-0"), 0.14) }] : [],
    axes: axes({ time, utc, categories }),
    scales: {
      x: { time, range: (_, min, max) => latest.current.range ?? [min, max] },
      y: fromZero ? { range: (_, min, max) => [Math.min(0, min), max > 0 ? max * 1.1 : 1] } : {},
    },
    cursor: { y: false, drag: { x: !props.range || Boolean(props.onZoom), setScale: !props.range } },
    hooks: props.onZoom ? { setSelect: [zoom] } : {},
  };
}

/**
 * `data` is an array of x values (seconds, if they are times) and one array for each of `series`. Times are in the
 * browser's zone. With `time: false` and `utc` as "times" or "days", they are in UTC.
 */
export const Chart = component((props) => {
  const theme = useStore(themeStore);
  const element = useRef();
  const plot = useRef();
  const latest = useRef();
  latest.current = props;

  useEffect(() => {
    const chart = new uPlot(options(props, latest), props.data, element.current);
    const resizing = new ResizeObserver(([entry]) =>
      chart.setSize({ width: Math.floor(entry.contentRect.width), height: chart.height }),
    );
    resizing.observe(element.current);
    plot.current = chart;
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, [theme, JSON.stringify([props.series, props.unit, props.categories, props.time, props.utc, props.xLabel])]);
  useEffect(() => {
    plot.current.setData(props.data);
  }, [props.data]);

  return h.div({ class: "chart", ref: element, role: "img", "aria-label": props.label });
});

/** What stands under a chart, for one line. */
export function chartFigures({ min, mean, max, count }, unit) {
  const figure = (name, text) => h.span(`${name} `, h.strong(unit ? `${text} ${unit}` : text));
  return [
    figure("Min", formatValue(min)),
    figure("Mean", formatRounded(mean, min, max)),
    figure("Max", formatValue(max)),
    h.span(countOf(count, "value")),
  ];
}
