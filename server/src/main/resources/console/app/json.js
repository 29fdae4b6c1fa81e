const TOKENS = /"(?:[^"\\]|\\.)*"?|[{}[\],:]|[^\s"{}[\],:]+/g;
const MAX_DEPTH = 40;
const MAX_READING_CHARACTERS = 400;

const NOT_FINITE = /^[+-]?(?:nan|inf|infinity)$/i;
const READING = /^\s*("?)\s*[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\s*\1\s*$/;

/** Without the byte order mark and the closing NUL that some firmware adds. */
const unframed = (text) => text.replace(/^\ufeff/, "").replace(/\0$/, "");

/** Whether the node takes it for a number: bare, or in double quotes. */
export const isReading = (text) => text.length <= MAX_READING_CHARACTERS && READING.test(unframed(text));

function kindOf(token) {
  if (token.startsWith('"')) return "string";
  return NOT_FINITE.test(token) || /^[tfn]/.test(token) ? "atom" : /^[-\d]/.test(token) ? "number" : "bracket";
}

/** As for the node, a failed sensor's nan does not make it any less JSON. */
function isJson(text) {
  try {
    JSON.parse(text.replace(TOKENS, (token) => (NOT_FINITE.test(token) ? "null" : token)));
    return true;
  } catch {
    return false;
  }
}

/** Keeps, as text, the digits of a number that a double cannot hold. */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, { source } = {}) =>
    typeof value === "number" && /^-?([\d.]{16,}$|[\d.]{19})/.test(source) && String(value) !== source ? source : value,
  );

/**
 * JSON as lines of { depth, key, text, kind, path, comma }, or null for other text. It keeps each token as it was sent,
 * where parsing would round long numbers, reorder keys and drop repeated ones.
 */
export function jsonLines(sent) {
  const text = unframed(sent);
  if (!isJson(text)) return null;
  const tokens = text.match(TOKENS);
  const lines = [];
  const path = [];
  let key = null;
  for (let i = 0; i < tokens.length; i++) {
    const token = tokens[i];
    if (tokens[i + 1] === ":") {
      key = token;
      path[path.length - 1] = JSON.parse(token);
      i++;
    } else if (token === ",") {
      lines.at(-1).comma = true;
      if (typeof path.at(-1) === "number") path[path.length - 1]++;
    } else {
      if (token === "}" || token === "]") path.pop();
      const opens = token === "{" || token === "[";
      const empty = opens && /^[}\]]/.test(tokens[i + 1]);
      lines.push({
        depth: path.length,
        key,
        text: empty ? token + tokens[++i] : token,
        kind: kindOf(token),
        path: [...path],
      });
      if (opens && !empty) path.push(token === "[" ? 0 : "");
      if (path.length > MAX_DEPTH) return null;
      key = null;
    }
  }
  return lines;
}

/** Indented if it is JSON, and otherwise as it is. */
export function indentedLines(text) {
  const written = (line) =>
    `${"  ".repeat(line.depth)}${line.key ? `${line.key}: ` : ""}${line.text}${line.comma ? "," : ""}`;
  return jsonLines(text)?.map(written) ?? text.split("\n");
}

/** RFC 6901. */
export const pointerTo = (path) =>
  path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
