import { useState } from "preact/hooks";
import { component, h } from "../app/dom.js";
import { linesOf } from "../app/format.js";
import { jsonLines, pointerTo } from "../app/json.js";
import { badge, button, mono, muted } from "../components/controls.js";
import { payloadView } from "../components/payload.js";
import {
  addCondition,
  expressionFor,
  pathExpression,
  toggleColumn,
  toggleLevel,
  toggleSplit,
  toggleTime,
} from "./shaping-draft.js";

const MAX_ELEMENTS = 20;
const MAX_LINES = 1000;

function topicLevels(form, topic) {
  const [filter, ...others] = linesOf(form.values.topics);
  const levels = topic.split("/");
  const wanted = filter?.split("/");
  if (others.length > 0 || wanted?.length !== levels.length || /#|\.\.\.\}/.test(filter)) return mono(topic);
  const level = (name, index) => [
    index > 0 && "/",
    h.button(
      {
        type: "button",
        class: "pick",
        title: "Take any value at this level, and make it a column",
        "aria-pressed": wanted[index].startsWith("{"),
        onClick: () => form.set(toggleLevel(form.values, topic, index)),
      },
      h.bdi(name || "(empty)"),
    ),
  ];
  return h.span({ class: "mono" }, levels.map(level));
}

function pickable(form, line, chosen, choose) {
  const { path, text, kind } = line;
  const draft = form.values;
  const act = (label, change) =>
    button(label, {
      kind: "small",
      onClick: () => {
        form.set(change());
        choose(null);
      },
    });
  const indent = "  ".repeat(line.depth);
  const key = line.key && [h.bdi({ class: "json-key" }, line.key), ": "];
  if (kind === "bracket") {
    const split = pathExpression(path) === draft.each;
    // An array inside an array would be only that of one element.
    const splittable = text.startsWith("[") && path.every((step) => typeof step === "string");
    return h.div(
      indent,
      key,
      text,
      line.comma && ",",
      splittable && act(split ? "Do not split" : "Split into rows", () => toggleSplit(draft, path)),
    );
  }
  const expression = expressionFor(path, draft.each);
  const column = draft.columns.find((each) => each.expression === expression);
  const isTime = draft.time === expression;
  const pointer = pointerTo(path);
  const open = chosen === pointer;
  return h.div(
    indent,
    h.button(
      {
        type: "button",
        class: "pick",
        "aria-label": pathExpression(path),
        "aria-expanded": open,
        onClick: () => choose(open ? null : pointer),
      },
      key,
      h.bdi({ class: `json-${kind}` }, text),
    ),
    line.comma && ",",
    column && badge(h.bdi(column.name), "accent"),
    isTime && badge("time", "good"),
    open &&
      h.div(
        { class: "actions" },
        act(column ? "Remove the column" : "Make a column", () => toggleColumn(draft, path)),
        act(isTime ? "Use the arrival" : "Use as the time", () => toggleTime(draft, path)),
        act("Add a condition", () => addCondition(draft, line)),
      ),
  );
}

/** A message whose topic levels, arrays and fields are clicked to shape it. */
export const FieldPicker = component(({ form, message }) => {
  const [chosen, setChosen] = useState(null);
  const isJson = !message.is_base64 && ["", "json"].includes(form.values.format);
  const lines = isJson ? jsonLines(message.payload) : null;
  const shown = lines
    ?.filter(({ path }) => path.every((step) => typeof step === "string" || step < MAX_ELEMENTS))
    .slice(0, MAX_LINES);
  return [
    h.div(topicLevels(form, message.topic)),
    shown
      ? h.div(
          { class: "payload picker" },
          shown.map((line) => pickable(form, line, chosen, setChosen)),
          shown.length < lines.length && h.div(muted("Long arrays are cut short here.")),
        )
      : payloadView(message),
    h.p(
      { class: "hint" },
      shown
        ? "Click a field to make it a column, the time or a condition. Click a level of the topic to take every value there."
        : "Only JSON can be clicked. For another format, choose it and write the expressions.",
    ),
  ];
});
