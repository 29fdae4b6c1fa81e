import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, apiPath } from "../app/api.js";
import { destinations } from "../app/destinations.js";
import { component, h } from "../app/dom.js";
import { humanize } from "../app/format.js";
import { goTo, linkTo } from "../app/router.js";
import { button, card, muted, notice, pageHeader } from "../components/controls.js";
import { toast } from "../components/feedback.js";
import { blameTakenName, checkbox, field, fieldError, fieldRow, formError, useForm } from "../components/form.js";
import { Expandable } from "../components/payload.js";
import { draftOf, integrationOf, wantsMessages } from "./integration-draft.js";
import { stepsFor, tableFields } from "./integration-steps.js";
import { yamlBlock } from "./integration-yaml.js";
import { plainName } from "./shaping-draft.js";
import { ShapingEditor } from "./shaping-editor.js";

const CONNECTION_STEP = 3;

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

/** Asks the node whether the draft would run. Another press starts over, and an edit makes the answer void. */
function useCheck(draft, onInvalid) {
  const [check, setCheck] = useState(null);
  const request = useRef();
  useLayoutEffect(
    () => () => {
      request.current?.abort();
      setCheck(null);
    },
    [draft],
  );
  async function run(validate) {
    request.current?.abort();
    const { signal } = (request.current = new AbortController());
    setCheck({ running: true });
    try {
      validate();
      const outcome = await api.post("integrations/check", integrationOf(draft), signal);
      if (outcome.field) throw fieldError(outcome.field, outcome.problems[0]);
      setCheck({ outcome });
    } catch (error) {
      if (signal.aborted) return;
      setCheck(null);
      onInvalid(error);
    }
  }
  return { ...check, run };
}

function asYaml(draft, startsOpen) {
  function details() {
    try {
      return yamlBlock(integrationOf(draft));
    } catch (unfinished) {
      return muted(unfinished.message);
    }
  }
  return h.div({ class: "as-yaml" }, Expandable({ summary: "As YAML, for the settings file", details, startsOpen }));
}

function tableDraft(topic) {
  const name = plainName(topic.split("/").findLast((level) => /[a-z]/i.test(level)) ?? "", "topic");
  const table = ["messages", "readings", "client_events", "check"].includes(name) ? `my_${name}` : name;
  return draftOf({ name: table, topics: [topic], to: "embedded", table, start: "earliest" });
}

/** The short way, from a topic to a table of the embedded database. */
function tablePage(form, { topic, onSave, onMore, onCancel }) {
  const name = ({ target }) => form.set({ table: target.value, name: target.value.replace(/[^\w.-]/g, "_") });
  return [
    pageHeader({ title: "Make a table", parent: ["topics", "Topics"] }),
    h.form(
      { class: "wizard", onSubmit: onSave },
      card(
        {},
        fieldRow(
          field(form, "topics", "Topic filter", { class: "mono", hint: "A level written {device} takes any value, and is a column." }),
          field(form, "table", "Table", { class: "mono", onInput: name, hint: "It is created in the embedded database." }),
        ),
        ShapingEditor({ form, topic }),
        tableFields(form),
        checkbox("Begin with the messages that the log still holds", form.values.start === "earliest", (checked) =>
          form.set({ start: checked ? "earliest" : "" }),
        ),
        asYaml(form.values, true),
        formError(form),
        h.div(
          { class: "actions wizard-actions" },
          button("Cancel", { kind: "quiet", href: linkTo("topics", { topic }), onClick: onCancel }),
          h.span({ class: "push" }),
          button("Another destination…", { onClick: onMore }),
          button("Create", { kind: "primary", type: "submit", "aria-busy": form.busy }),
        ),
      ),
    ),
  ];
}

/** A new integration outlasts a visit to another screen, such as one to publish a message for its preview. */
let unfinished = null;

/** Adds an integration, or edits the existing one. */
export const IntegrationForm = (props) => destinations.length > 0 && Wizard(props);

const Wizard = component(({ existing, topic }) => {
  const resumed = existing || topic ? null : unfinished;
  const form = useForm(resumed?.draft ?? (topic ? tableDraft(topic) : draftOf(existing ?? { topics: ["#"] })));
  const [short, setShort] = useState(Boolean(topic));
  const [step, setStep] = useState(resumed?.step ?? 0);
  useLayoutEffect(() => {
    if (!existing) unfinished = { draft: form.values, step };
  }, [form.values, step]);
  const finish = () => {
    if (!existing) unfinished = null;
  };
  const steps = stepsFor(form.values);
  const last = step === steps.length - 1;
  // A step replaces the button that led to it, so the keyboard and a scrolled phone would both be left astray.
  const stepCard = useRef();
  useLayoutEffect(() => {
    stepCard.current?.focus({ preventScroll: true });
    stepCard.current?.closest("main").scrollTo(0, 0);
  }, [step, short]);

  /** Goes to the step that has the field at fault. */
  function leadTo(error) {
    let blamed = error;
    if (error.field === "sql" && form.values.mode === "table") blamed = fieldError("table", "Name the table.");
    else if (error.field === "name" && short) blamed = fieldError("table", error.message);
    const home = steps.findIndex(({ fields }) => fields.includes(blamed.field?.split(/[.[]/)[0]));
    if (home >= 0 && !short) setStep(home);
    return blamed;
  }

  const act = (action) =>
    form.submit(async (draft) => {
      try {
        await action(draft);
      } catch (error) {
        throw leadTo(error);
      }
    });

  const next = act((draft) => {
    requireBasics(draft, step);
    setStep(step + 1);
  });

  const check = useCheck(form.values, (error) => form.setError(leadTo(error)));
  function runCheck() {
    form.setError(null);
    check.run(() => requireBasics(form.values, step));
  }

  const save = act(async (draft) => {
    requireBasics(draft, steps.length);
    const saved = existing
      ? await api.put(apiPath`integrations/${existing.name}`, integrationOf(draft))
      : await api.post("integrations", integrationOf(draft)).catch(blameTakenName);
    finish();
    toast(existing ? "Saved" : "Created");
    goTo("integrations", { name: saved.name });
  });

  if (short) return tablePage(form, { topic, onSave: save, onMore: () => setShort(false), onCancel: finish });

  const shownCheck = check.outcome && step >= CONNECTION_STEP && checkOutcome(check.outcome, !last);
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
        last && asYaml(form.values),
        shownCheck,
        formError(form),
        h.div(
          { class: "actions wizard-actions" },
          button("Cancel", { kind: "quiet", href: linkTo("integrations", { name: existing?.name }), onClick: finish }),
          h.span({ class: "push" }),
          step > 0 && button("Back", { onClick: () => setStep(step - 1) }),
          step >= CONNECTION_STEP &&
            button("Check connection", { id: "check-connection", "aria-busy": Boolean(check.running), onClick: runCheck }),
          existing && !last && button("Save", { onClick: save }),
          button(last ? (existing ? "Save" : "Create") : "Next", { kind: "primary", type: "submit", "aria-busy": form.busy }),
        ),
      ),
    ),
  ];
});
