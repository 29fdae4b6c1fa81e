import { useLayoutEffect, useRef } from "preact/hooks";
import { classes, component, h } from "../app/dom.js";
import { oncePerPress } from "../app/presses.js";
import { createStore, useStore } from "../app/store.js";
import { actions, button, mono } from "./controls.js";

const TOAST_MS = { good: 3000, bad: 10_000 };

const toastStore = createStore(null);
const questionStore = createStore(null);

export function toast(text, tone = "good") {
  const shown = { text, tone };
  toastStore.set(shown);
  setTimeout(() => toastStore.value === shown && toastStore.set(null), TOAST_MS[tone]);
}

/** Runs an action that has no form to show its outcome in. */
export async function attempt(action, success) {
  try {
    await oncePerPress(action);
    if (success) toast(success);
  } catch (error) {
    toast(error.message, "bad");
  }
}

/** Asks first, and then attempts the action. */
export const confirmThen = (question, action) => oncePerPress(() => questionStore.set({ ...question, action }));

export const Dialog = component(({ title, onClose, children }) => {
  const element = useRef();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog.showModal();
    return () => dialog.close();
  }, []);
  return h.dialog({ ref: element, "aria-label": title, onCancel: onClose }, h.h2(title), children);
});

function questionDialog({ title, subject, consequence, verb, success, action }) {
  const onClose = () => questionStore.set(null);
  const confirm = () => {
    onClose();
    attempt(action, success);
  };
  return Dialog(
    { title, onClose },
    subject && h.p(mono(subject)),
    h.p({ class: "muted" }, consequence),
    actions(button("Cancel", { onClick: onClose }), button(verb, { kind: "primary danger", onClick: confirm })),
  );
}

export const Feedback = component(() => {
  const shown = useStore(toastStore);
  const question = useStore(questionStore);
  return [
    h.div(
      { class: "toasts", "aria-live": "polite" },
      shown && h.div({ class: classes("toast", shown.tone) }, shown.text),
    ),
    question && questionDialog(question),
  ];
});
