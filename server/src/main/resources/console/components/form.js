import { useEffect, useState } from "preact/hooks";
import { ApiError } from "../app/api.js";
import { h } from "../app/dom.js";
import { humanize, linesOf } from "../app/format.js";
import { oncePerPress } from "../app/presses.js";
import { button, iconButton, notice } from "./controls.js";

/** The API's errors start with its own name for the field, which means nothing under the field's label. */
function withoutName({ field, message }) {
  const [, apart, problem] = message.match(new RegExp(`^${field}(?:\\[\\d+\\])?(:| is wrong:)? (.*)`, "s")) ?? [];
  if (!problem) return message;
  return apart ? problem.replace(/^(an?|the) /, humanize) : `This ${problem}`;
}

/** A form's values and its one error, which is shown beside the field that it names or else by formError. */
export function useForm(initial, prefix = "field") {
  const [values, setValues] = useState(initial);
  const [error, setError] = useState(null);
  const [busy, setBusy] = useState(false);
  const idOf = (name) => `${prefix}-${name}`;
  useEffect(() => {
    if (!error?.field) return;
    const element = document.getElementById(idOf(error.field));
    // A field that is not on the screen cannot show its error, so the form does.
    if (!element) setError(new ApiError(error.message, error.status));
    element?.closest("details")?.setAttribute("open", "");
    element?.focus();
  }, [error]);

  return {
    values,
    error,
    busy,
    idOf,
    errorOf: (name) => (error?.field === name ? withoutName(error) : null),
    set(changes) {
      setValues((old) => ({ ...old, ...changes }));
      // It may have been mended in another field.
      setError(null);
    },
    setError,
    /** Makes an event handler of an action. What was typed stays, whatever the outcome. */
    submit: (action) => async (event) => {
      event?.preventDefault();
      if (busy) return;
      setError(null);
      setBusy(true);
      try {
        await oncePerPress(() => action(values));
      } catch (failure) {
        setError(failure);
      } finally {
        setBusy(false);
      }
    },
  };
}

export const fieldError = (field, message) => new ApiError(message, 400, field);

/** For a catch, where the one field at fault is known. */
export const blame = (field) => (error) => {
  throw fieldError(field, error.message);
};

/** For a catch, where a conflict means that the name is taken. */
export function blameTakenName(error) {
  throw error.status === 409 ? fieldError("name", error.message) : error;
}

export const formError = ({ error, values }) => error && !(error.field in values) && notice("bad", error.message);

function control(props, { rows, options }) {
  if (options)
    return h.select(
      props,
      options.map(([value, text]) => h.option({ value }, text)),
    );
  const plain = { spellcheck: false, autocapitalize: "off", autocomplete: "off", ...props };
  return rows ? h.textarea({ ...plain, rows }) : h.input(plain);
}

/** A text box, with `rows` a text area, or with `options` of [value, text] a list. */
export function field(form, name, label, { hint, rows, options, ...props } = {}) {
  const id = form.idOf(name);
  const error = form.errorOf(name);
  const bound = {
    id,
    value: form.values[name],
    onInput: (event) => form.set({ [name]: event.target.value }),
    "aria-invalid": Boolean(error),
    "aria-describedby": `${id}-note`,
  };
  return h.div(
    { class: "field" },
    h.label({ for: id }, label),
    control({ ...bound, ...props }, { rows, options }),
    (error || hint) && h.p({ id: `${id}-note`, class: error ? "error" : "hint" }, error ?? hint),
  );
}

export const checkbox = (label, checked, onChange) =>
  h.label(
    { class: "check" },
    h.input({ type: "checkbox", checked, onChange: (event) => onChange(event.target.checked) }),
    label,
  );

export const fieldRow = (...fields) => h.div({ class: "field-row" }, fields);

/** A list of objects, with a text box for each of `parts`, which are [key, label]. `noun` names one of them. */
export function listField(form, name, label, { noun, parts, hint }) {
  const items = form.values[name];
  const set = (changed) => form.set({ [name]: changed });
  const input = (index, [key, title]) =>
    h.input({
      class: "mono",
      "aria-label": `${title} of ${noun} ${index + 1}`,
      placeholder: title,
      spellcheck: false,
      autocapitalize: "off",
      value: items[index][key] ?? "",
      onInput: ({ target }) => set(items.with(index, { ...items[index], [key]: target.value })),
    });
  const row = (_, index) =>
    h.div(
      { class: "list-row" },
      parts.map((part) => input(index, part)),
      iconButton("close", `Remove ${noun} ${index + 1}`, () => set(items.toSpliced(index, 1))),
    );
  const add = () => set([...items, Object.fromEntries(parts.map(([key]) => [key, ""]))]);
  const error = form.errorOf(name);
  return h.fieldset(
    { id: form.idOf(name), tabIndex: -1, class: "list-field" },
    h.legend(label),
    items.map(row),
    button(`Add a ${noun}`, { kind: "small", symbol: "plus", onClick: add }),
    (error || hint) && h.p({ class: error ? "error" : "hint" }, error ?? hint),
  );
}

/** Cards to choose one of, each given as { id, title, note }. */
export function choiceCards(label, choices, chosen, onChoose) {
  return h.fieldset(
    h.legend(label),
    h.div(
      { class: "choices" },
      choices.map(({ id, title, note }) =>
        h.label(
          { class: "choice" },
          h.input({ type: "radio", name: label, checked: id === chosen, onChange: () => onChoose(id) }),
          h.strong(title),
          h.span(note),
        ),
      ),
    ),
  );
}

/** Reads lines of name=value. */
export function pairsOf(text, fieldName) {
  return linesOf(text).map((line) => {
    const [, name, value] = line.match(/^([^=]+?)\s*=\s*(.*)$/) ?? [];
    if (!name) throw fieldError(fieldName, `Write each line as name=value, unlike "${line}".`);
    return { name, value };
  });
}
