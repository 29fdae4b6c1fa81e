// One press, one change. A second click must neither repeat a change, nor hit whatever has taken its button's place.

const busy = new WeakSet();
let pressed = null;
let changed = false;

addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("button");
    if (busy.has(control) || (changed && event.detail > 1)) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    changed = false;
    pressed = control;
    setTimeout(() => (pressed = null));
  },
  true,
);

/** Runs what a press has asked for. Until that is done, its button takes no other. */
export async function oncePerPress(action) {
  const control = pressed;
  changed = control !== null;
  if (control) busy.add(control);
  try {
    return await action();
  } finally {
    busy.delete(control);
  }
}
