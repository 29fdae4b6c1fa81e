import { fieldError } from "../components/form.js";

// An integration's shaping as the form holds it, and what a click on a message does to that.

const TEXTS = ["format", "each", "where", "time", "time_zone", "time_format", "max_future", "silent_for"];
const KEYWORDS = ["and", "or", "in", "true", "false", "null", "function"];

export const SHAPING_FIELDS = [...TEXTS, "format_options", "columns", "key", "on_change"];

export function shapingDraft(integration) {
  const { format_options, columns, key, on_change } = integration;
  return {
    ...Object.fromEntries(TEXTS.map((name) => [name, integration[name] ?? ""])),
    format_options: format_options ? JSON.stringify(format_options) : "",
    columns: Object.entries(columns ?? {}).map(([name, expression]) => ({ name, expression })),
    key: (key ?? []).join(", "),
    on_change: Boolean(on_change),
    deadband: String(on_change?.deadband ?? ""),
    heartbeat: on_change?.heartbeat ?? "",
  };
}

function formatOptions(text) {
  try {
    return text.trim() ? JSON.parse(text) : null;
  } catch {
    throw fieldError("format_options", 'Write a JSON object, such as {"delimiter": ";"}.');
  }
}

function columnsOf(rows) {
  const filled = rows.map(({ name, expression }) => [name.trim(), expression.trim()]).filter((pair) => pair.join(""));
  const names = filled.map(([name]) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (filled.some((pair) => pair.includes(""))) throw fieldError("columns", "Give each column a name and a value.");
  if (repeated) throw fieldError("columns", `Two columns are named ${repeated}.`);
  return filled.length > 0 ? Object.fromEntries(filled) : null;
}

export function shapingOf(draft) {
  const key = draft.key.split(",").map((name) => name.trim()).filter(Boolean);
  const { deadband, heartbeat } = draft;
  return {
    ...Object.fromEntries(TEXTS.map((name) => [name, draft[name].trim() || null])),
    format_options: formatOptions(draft.format_options),
    columns: columnsOf(draft.columns),
    key: key.length > 0 ? key : null,
    on_change: draft.on_change ? { ...(deadband && { deadband }), ...(heartbeat && { heartbeat }) } : null,
  };
}

function stepTo(key) {
  if (typeof key === "number") return `[${key}]`;
  if (/^[A-Za-z_]\w*$/.test(key) && !KEYWORDS.includes(key)) return `.${key}`;
  return /^[^`]+$/.test(key) ? `.\`${key}\`` : `.${JSON.stringify(key)}`;
}

export const pathExpression = (path) => `payload${path.map(stepTo).join("")}`;

/** Inside the array that is split, a field is one of the item. */
export function expressionFor(path, each) {
  const inside = path.findIndex((key, index) => typeof key === "number" && pathExpression(path.slice(0, index)) === each);
  return inside < 0 ? pathExpression(path) : `item${path.slice(inside + 1).map(stepTo).join("")}`;
}

/** A name that SQL takes without quotes. */
export function plainName(text, fallback) {
  const name = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g)?.join("_") ?? fallback;
  return (/^\d/.test(name) ? `${fallback}_${name}` : name).slice(0, 60);
}

const levelNames = (topics) => [...topics.matchAll(/\{(\w+)/g)].map(([, name]) => name);

function unusedName(wanted, { columns, topics }) {
  const taken = ["time", ...columns.map(({ name }) => name), ...levelNames(topics)];
  const free = wanted.find((name) => !taken.includes(name));
  if (free) return free;
  let number = 2;
  while (taken.includes(`${wanted[0]}_${number}`)) number++;
  return `${wanted[0]}_${number}`;
}

export function toggleColumn(draft, path) {
  const expression = expressionFor(path, draft.each);
  const others = draft.columns.filter((column) => column.expression !== expression);
  if (others.length < draft.columns.length) return { columns: others };
  const own = path.findLastIndex((key) => typeof key === "string");
  const names = [path.slice(Math.max(0, own)), path].map((keys) =>
    plainName(keys.filter((key) => typeof key === "string").join("_"), "value"),
  );
  return { columns: [...others, { name: unusedName(names, draft), expression }] };
}

export function toggleTime(draft, path) {
  const expression = expressionFor(path, draft.each);
  return draft.time === expression ? { time: "", time_zone: "", time_format: "" } : { time: expression };
}

/** It starts as a condition that this very value meets, to be edited. */
export function addCondition({ where, each }, { path, text, kind }) {
  const expression = expressionFor(path, each);
  const comparable = kind === "string" || kind === "number" || text === "true" || text === "false";
  const condition = comparable ? `${expression} ${kind === "number" ? ">=" : "="} ${text}` : `$exists(${expression})`;
  const before = /\bor\b|\?/.test(where) ? `(${where.trim()})` : where.trim();
  return { where: before ? `${before} and ${condition}` : condition };
}

/** What was picked before goes on meaning the same field. */
export function toggleSplit(draft, path) {
  const each = pathExpression(path) === draft.each ? "" : pathExpression(path);
  const element = new RegExp(`${each.replace(/[^\w]/g, "\\$&")}\\[\\d+\\]`, "g");
  const whole = (text) =>
    text.replace(/"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`|(?<![\w.$])item\b/g, (token) =>
      token === "item" && draft.each ? `${draft.each}[0]` : token,
    );
  const moved = (text) => (each ? whole(text).replace(element, "item") : whole(text));
  return {
    each,
    where: moved(draft.where),
    time: moved(draft.time),
    columns: draft.columns.map(({ name, expression }) => ({ name, expression: moved(expression) })),
  };
}

/** Makes one level of the only filter a named wildcard, or the topic's own level again. */
export function toggleLevel(draft, topic, index) {
  const levels = draft.topics.trim().split("/");
  const name = () => unusedName(["device", `level_${index + 1}`], draft);
  return { topics: levels.with(index, levels[index].startsWith("{") ? topic.split("/")[index] : `{${name()}}`).join("/") };
}
