// A result as a file. The rules are those of the node's own CSV, which a browser test holds them to.

const FORMULA = /^(?:[\t\r]|[\s\p{Z}]*[=+\-@＝＋－＠])/u;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;

export const cellText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

/** NULL is an empty cell. Text that a spreadsheet would run gets a quote in front. */
function csvCell(value) {
  if (value === null) return "";
  const text = cellText(value);
  const safe = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return safe === "" || /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export const csvOf = ({ columns, rows }) =>
  [columns.map(({ name }) => name), ...rows].map((row) => `${row.map(csvCell).join(",")}\n`).join("");

export function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
