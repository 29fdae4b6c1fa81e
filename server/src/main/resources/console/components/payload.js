import { useState } from "preact/hooks";
import { component, h } from "../app/dom.js";
import { isReading, jsonLines, pointerTo } from "../app/json.js";
import { mono, muted } from "./controls.js";
import { icon } from "./icons.js";

const MAX_LINES = 1000;

function valueToken({ text, kind, path }, onNumber, charted) {
  if (!onNumber || !isReading(text)) return h.bdi({ class: `json-${kind}` }, text);
  return h.button(
    {
      type: "button",
      class: "json-number",
      title: "Chart this number",
      "aria-pressed": pointerTo(path) === charted,
      onClick: () => onNumber(path),
    },
    text,
  );
}

function jsonLine(line, onNumber, charted) {
  return h.div(
    "  ".repeat(line.depth),
    line.key && [h.bdi({ class: "json-key" }, line.key), ": "],
    valueToken(line, onNumber, charted),
    line.comma && ",",
  );
}

/** A payload, formatted if it is JSON. Given onNumber, each number is a button that reports its path. */
export function payloadView({ payload, is_base64, truncated }, { onNumber, charted } = {}) {
  const lines = is_base64 ? null : jsonLines(payload);
  const formatted = lines && lines.length <= MAX_LINES;
  return h.div(
    { class: "payload" },
    is_base64 && h.div(muted("Binary, shown in Base64")),
    payload === "" && muted("Empty"),
    formatted ? lines.map((line) => jsonLine(line, onNumber, charted)) : h.bdi(payload),
    truncated && h.div(muted("Only the start is shown.")),
  );
}

/** A payload on one line. */
export function payloadLine({ payload, is_base64 }) {
  if (is_base64) return muted("binary");
  return payload === "" ? muted("empty") : mono(payload.slice(0, 300));
}

export const propertyList = (properties) =>
  properties.length > 0 && properties.map(({ name, value }) => h.div(mono(`${name}=${value}`)));

/** A line that opens to show more, which is drawn only then. */
export const Expandable = component(({ summary, details, startsOpen = false }) => {
  const [open, setOpen] = useState(startsOpen);
  return h.details(
    { class: "expandable", open, onToggle: (event) => setOpen(event.target.open) },
    h.summary(icon("chevron"), summary),
    open && h.div({ class: "expanded" }, details()),
  );
});
