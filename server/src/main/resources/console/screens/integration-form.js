import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, apiPath } from "../app/api.js";
import { destinations } from "../app/destinations.js";
import { component, h } from "../app/dom.js";
import { humanize } from "../app/format.js";
import { goTo, linkTo } from "../app/router.js";
import { button, card, muted, notice, pageHeader } from "../components/controls.js";
import { toast } from "../components/feedback.js";
import { blameTakenName, fieldError, formError, useForm } from "../components/form.js";
import { draftOf, integrationOf, wantsMessages } from "./integration-draft.js";
import { stepsFor } from "./integration-steps.js";

const CONNECTION_STEP = 2;

function checkOutcome({ ok, delivery, problems }, sqlIsNext) {
  const lines = problems.map((problem) => h.pre(problem));
  const ahead = sqlIsNext && h.p(muted("It covers the SQL too. If only a table is missing, go on to the next step."));
  if (!ok) return notice("bad", h.strong("The check failed."), lines, ahead);
  return notice(
    problems.length > 0 ? "warn" : "good",
    h.strong("The check passed."),
    delivery && ` Delivery is ${humanize(delivery).toLowerCase()}.`,
    " Nothing was written.",
    lines,
  );
}

/** What can be told without asking the node, up to and with a step. */
function requireBasics(draft, step) {
  if (!draft.name.trim()) throw fieldError("name", "Give it a name.");
  if (step < 1) return;
  if (draft.source === "other" && !draft.from.trim()) throw fieldError("from", "Give the source's URI.");
  if (!wantsMessages(draft) && draft.events.length === 0)
    throw fieldError("topics", "Give a filter, or choose events.");
}

/** A new integration outlasts a visit to another screen, such as one to publish a message for its preview. */
let unfinished = null;

/** Adds an integration, or edits the existing one. */
export const IntegrationForm = (props) => destinations.length > 0 && Wizard(props);

const Wizard = component(({ existing, topic }) => {
  const resumed = existing || topic ? null : unfinished;
  const form = useForm(resumed?.draft ?? draftOf(existing ?? { topics: [topic ?? "#"] }));
  const [step, setStep] = useState(resumed?.step ?? 0);
  useLayoutEffect(() => {
    if (!existing) unfinished = { draft: form.values, step };
  }, [form.values, step]);
  const finish = () => {
    if (!existing) unfinished = null;
  };
  const [check, setCheck] = useState(null);
  const steps = stepsFor(form.values);
  const last = step === steps.length - 1;
  // A step replaces the button that led to it, so the keyboard and a scrolled phone would both be left astray.
  const stepCard = useRef();
  useLayoutEffect(() => {
    stepCard.current.focus({ preventScroll: true });
    stepCard.current.closest("main").scrollTo(0, 0);
  }, [step]);

  const act = (action) =>
    form.submit(async (draft) => {
      try {
        await action(draft);
      } catch (error) {
        const blamed = error.field === "sql" && draft.mode === "table" ? fieldError("table", "Name the table.") : error;
        const home = steps.findIndex(({ fields }) => fields.includes(blamed.field));
        if (home >= 0) setStep(home);
        throw blamed;
      }
    });

  const next = act((draft) => {
    requireBasics(draft, step);
    setStep(step + 1);
  });

  const runCheck = act(async (draft) => {
    setCheck(null);
    requireBasics(draft, step);
    const outcome = await api.post("integrations/check", integrationOf(draft));
    if (outcome.field) throw fieldError(outcome.field, outcome.problems[0]);
    setCheck({ ...outcome, draft });
  });

  const save = act(async (draft) => {
    requireBasics(draft, steps.length);
    const saved = existing
      ? await api.put(apiPath`integrations/${existing.name}`, integrationOf(draft))
      : await api.post("integrations", integrationOf(draft)).catch(blameTakenName);
    finish();
    toast(existing ? "Saved" : "Created");
    goTo("integrations", { name: saved.name });
  });

  // A failure stays in view while it is being mended. A pass holds only for what was checked.
  const shownCheck =
    check && step >= CONNECTION_STEP && (!check.ok || check.draft === form.values) && checkOutcome(check, !last);
  const stepButton = ({ title }, index) =>
    h.li(
      h.button(
        { type: "button", "aria-current": index === step ? "step" : undefined, onClick: () => setStep(index) },
        h.span(title),
      ),
    );

  return [
    pageHeader({
      title: existing ? `Edit ${existing.name}` : "New integration",
      parent: ["integrations", "Integrations"],
    }),
    h.form(
      { class: "wizard", onSubmit: last ? save : next },
      h.ol({ class: "steps" }, steps.map(stepButton)),
      card(
        { key: step, ref: stepCard, tabIndex: -1, "aria-label": steps[step].title },
        steps[step].view(form, existing),
        shownCheck,
        formError(form),
        h.div(
          { class: "actions wizard-actions" },
          button("Cancel", { kind: "quiet", href: linkTo("integrations", { name: existing?.name }), onClick: finish }),
          h.span({ class: "push" }),
          step > 0 && button("Back", { onClick: () => setStep(step - 1) }),
          step >= CONNECTION_STEP &&
            button("Check connection", { id: "check-connection", "aria-busy": form.busy, onClick: runCheck }),
          existing && !last && button("Save", { onClick: save }),
          button(last ? (existing ? "Save" : "Create") : "Next", { kind: "primary", type: "submit" }),
        ),
      ),
    ),
  ];
});
