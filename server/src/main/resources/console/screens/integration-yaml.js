import { destinationOf } from "../app/destinations.js";
import { codeBlock } from "../components/controls.js";
import { SHAPING_FIELDS } from "./shaping-draft.js";

// An integration as an entry of the settings file.

const DEFAULTS = {
  enabled: true,
  from: "broker",
  format: "json",
  start: "now",
  on_error: "dead_letter",
  retries: 5,
  retry_pause: "1s",
  delivery: "auto",
};
const FIRST = ["name", "enabled", "from", "topics", "exclude", "events", "format", "format_options", ...SHAPING_FIELDS, "to"];
const LAST = ["metadata", "start", "on_error", "retries", "retry_pause", "delivery"];

const isPlain = (text) => /^[A-Za-z_][\w./-]*$/.test(text) && !/^(?:true|false|null|yes|no|on|off|y|n)$/i.test(text);

function scalar(value) {
  if (typeof value !== "string" || isPlain(value) || /^\d+[a-z]{1,2}$/.test(value)) return String(value);
  if (/^[ -&(-~]*$/.test(value) && /["\\]/.test(value)) return `'${value}'`;
  // YAML lets these stand only as escapes.
  return JSON.stringify(value).replace(
    /[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function inline(value) {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (value?.constructor !== Object) return scalar(value);
  return `{${Object.entries(value).map(([key, inner]) => `${scalar(key)}: ${inline(inner)}`).join(", ")}}`;
}

function entry(key, value) {
  if (value?.constructor === Object && Object.keys(value).length > 0) {
    return [`${key}:`, ...Object.entries(value).map(([name, inner]) => `  ${scalar(name)}: ${inline(inner)}`)];
  }
  const isBlock = typeof value === "string" && /^[!-~][ -~]*(?:\n+[ -~]*[!-~])+$/.test(value);
  return isBlock ? [`${key}: |-`, ...value.split("\n").map((line) => `  ${line}`)] : [`${key}: ${inline(value)}`];
}

/** A secret is left to the environment, so that the text is safe to pass on. */
function secretOf({ name, type }, integration) {
  const variable = (text) => `\${env:${text.toUpperCase().replace(/\W/g, "_")}}`;
  if (!integration[name] && !integration[`has_${name}`]) return null;
  if (type !== "object") return variable(name);
  return Object.fromEntries(Object.keys(integration[name] ?? { Name: "" }).map((key) => [key, variable(key)]));
}

function yamlOf(integration) {
  const settings = destinationOf(integration.to)?.settings ?? [];
  const lines = [...new Set([...FIRST, ...settings.map(({ name }) => name), ...LAST])].flatMap((key) => {
    const setting = settings.find(({ name }) => name === key);
    const value = setting?.writeOnly ? secretOf(setting, integration) : integration[key];
    const empty = value == null || (typeof value === "object" && Object.keys(value).length === 0 && key !== "on_change");
    return empty || inline(value) === inline(setting?.default ?? DEFAULTS[key]) ? [] : entry(key, value);
  });
  return `integrations:\n${lines.map((line, index) => `${index === 0 ? "  - " : "    "}${line}\n`).join("")}`;
}

export const yamlBlock = (integration) => codeBlock(yamlOf(integration), "as YAML");
