import { useState } from "preact/hooks";
import { component, h } from "../app/dom.js";
import { actions, adminButton, button, notice } from "./controls.js";
import { Dialog } from "./feedback.js";
import { formError } from "./form.js";

/** A button that opens a dialog. Its content is made anew each time, and is given onClose beside its own properties. */
export const TaskButton = component(({ label, kind, title, content, ...props }) => {
  const [open, setOpen] = useState(false);
  const onClose = () => setOpen(false);
  return [
    adminButton(label, { kind, onClick: () => setOpen(true) }),
    open && Dialog({ title, onClose }, content({ ...props, onClose })),
  ];
});

export function taskForm({ form, verb, kind = "primary", action, onClose }, ...content) {
  return h.form(
    { class: "stack", onSubmit: form.submit(action) },
    content,
    formError(form),
    actions(button("Cancel", { onClick: onClose }), button(verb, { kind, type: "submit", disabled: form.busy })),
  );
}

/** A repair that is not finished has to wait for history's database. */
export function taskOutcome({ finished = true, problem }, onClose, ...content) {
  return [
    finished
      ? notice("good", content)
      : notice("warn", "It is accepted, and the node goes on with it by itself. ", problem && h.bdi(problem)),
    actions(button("Close", { onClick: onClose })),
  ];
}
