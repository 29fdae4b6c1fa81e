// These are not modules: the first defines the global CodeMirror, and the others add to it.
import "../vendor/codemirror.js";
import "../vendor/codemirror-sql.js";
import "../vendor/codemirror-overlay.js";
import "../vendor/codemirror-hint.js";
import { useLayoutEffect, useRef } from "preact/hooks";
import { classes, component, h } from "../app/dom.js";

const { CodeMirror } = window;

const PLACEHOLDERS = {
  token(stream) {
    if (stream.match(/^\$\{[^}]*\}/)) return "placeholder";
    stream.next();
    return null;
  },
};

/** The word or the unfinished placeholder that ends at the cursor. */
function typedBefore(editor) {
  const { line, ch } = editor.getCursor();
  return editor
    .getLine(line)
    .slice(0, ch)
    .match(/\$\{?[^\s${}(),]*$|\w*$/)[0];
}

function completions(editor, { words = [], placeholders = [] }) {
  const cursor = editor.getCursor();
  const text = editor.getLine(cursor.line);
  const typed = typedBefore(editor);
  const isPlaceholder = typed.startsWith("$");
  const part = typed.replace(/^\$\{?/, "").toLowerCase();
  const list = isPlaceholder
    ? placeholders.filter((name) => name.toLowerCase().includes(part)).map((name) => `\${${name}}`)
    : words.filter((word) => word.toLowerCase().startsWith(part) && word !== typed);
  const rest = isPlaceholder ? (text.slice(cursor.ch).match(/^[\w.]*\}/)?.[0] ?? "") : "";
  return {
    list,
    from: CodeMirror.Pos(cursor.line, cursor.ch - typed.length),
    to: CodeMirror.Pos(cursor.line, cursor.ch + rest.length),
  };
}

/** Puts the cursor at a place, counted in characters from 1, and marks the word there until the next change. */
export function pointAt(editor, line, column) {
  const characters = [...(editor.getLine(line - 1) ?? "")];
  const from = CodeMirror.Pos(line - 1, characters.slice(0, column - 1).join("").length);
  const [word] = characters.slice(column - 1).join("").match(/^(?:[\p{L}\d_.]+|.?)/u);
  editor.markText(from, CodeMirror.Pos(from.line, from.ch + word.length), { className: "at-fault" });
  editor.setCursor(from);
  editor.focus();
}

/**
 * Edits SQL. It offers `placeholders` after a dollar sign, and `words` on Ctrl-Space. Tab moves on to the next control.
 * `handle` is a ref that gets CodeMirror's own object.
 */
export const Editor = component((props) => {
  const element = useRef();
  const own = useRef();
  const editor = props.handle ?? own;
  const latest = useRef();
  latest.current = props;

  useLayoutEffect(() => {
    const complete = (instance) =>
      instance.showHint({
        hint: () => completions(instance, latest.current),
        completeSingle: false,
        closeCharacters: /[\s(),}]/,
      });
    const run = () => latest.current.onRun?.();
    const instance = CodeMirror(element.current, {
      value: props.value,
      mode: "text/x-pgsql",
      theme: "millrace",
      lineNumbers: true,
      lineWrapping: true,
      screenReaderLabel: props.label,
      extraKeys: {
        Esc: false,
        Tab: false,
        "Shift-Tab": false,
        "Ctrl-Space": complete,
        "Ctrl-Enter": run,
        "Cmd-Enter": run,
      },
    });
    instance.addOverlay(PLACEHOLDERS, { opaque: true });
    instance.on("change", () => {
      for (const mark of instance.getAllMarks()) mark.clear();
      latest.current.onChange(instance.getValue());
    });
    instance.on("inputRead", () => {
      if (!instance.state.completionActive && typedBefore(instance).startsWith("$")) complete(instance);
    });
    instance.getInputField().id = props.id;
    editor.current = instance;
    const resizing = new ResizeObserver(() => instance.refresh());
    resizing.observe(element.current);
    return () => {
      resizing.disconnect();
      instance.closeHint();
    };
  }, []);
  useLayoutEffect(() => {
    if (editor.current.getValue() !== props.value) editor.current.setValue(props.value);
  }, [props.value]);

  return h.div({ class: classes("editor", props.invalid && "invalid"), ref: element });
});
