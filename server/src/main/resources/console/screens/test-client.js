import { useEffect } from "preact/hooks";
import { component, h } from "../app/dom.js";
import { formatBytes, formatCount, formatTime } from "../app/format.js";
import { useStore } from "../app/store.js";
import { MAX_TEST_MESSAGES, testSession, testStore } from "../app/test-session.js";
import {
  actions,
  button,
  card,
  emptyState,
  facts,
  iconButton,
  mono,
  muted,
  notice,
  pageHeader,
  stateDot,
} from "../components/controls.js";
import { attempt, toast } from "../components/feedback.js";
import { blame, checkbox, field, fieldError, fieldRow, formError, pairsOf, useForm } from "../components/form.js";
import { Expandable, payloadLine, payloadView, propertyList } from "../components/payload.js";
import { usePages } from "../components/table.js";

const QOS_LEVELS = [
  ["0", "0"],
  ["1", "1"],
  ["2", "2"],
];

/** What was last published, to come back to after a look at another screen. */
let draft = { topic: "test/sensor", payload: '{"temperature": 25}', qos: "1", retain: false, properties: "" };

const ConnectForm = component(({ login = "", farewell }) => {
  const form = useForm({ login, password: "", clientId: `console-${Math.random().toString(36).slice(2, 8)}` });
  const { items } = usePages("broker/logins", { key: "name", prefix: form.values.login });
  const connect = form.submit((who) => {
    if (who.password && !who.login) throw fieldError("login", "Name the login that this password is for.");
    return testSession.connect(who).catch((error) => {
      throw who.password && error.message.includes("0x86") ? fieldError("password", error.message) : error;
    });
  });
  return h.form(
    { onSubmit: connect },
    card(
      { title: "Connection" },
      farewell && notice("warn", farewell),
      fieldRow(
        field(form, "login", "Login", {
          list: "login-names",
          placeholder: "The operator",
          hint: "The operator may use every topic.",
        }),
        field(form, "password", "Password", {
          type: "password",
          autocomplete: "new-password",
          placeholder: "Not needed",
          hint: "Give one to test it too.",
        }),
        field(form, "clientId", "Client id"),
      ),
      h.datalist(
        { id: "login-names" },
        items?.map(({ name }) => h.option({ value: name })),
      ),
      formError(form),
      actions(button("Connect", { kind: "primary", type: "submit", "aria-busy": form.busy })),
    ),
  );
});

const SubscribeForm = component(({ subscriptions, ready }) => {
  const form = useForm({ filter: "#", qos: "1" }, "subscribe");
  const subscribe = form.submit(({ filter, qos }) => {
    const levels = filter.split("/");
    if (
      !filter ||
      levels.some(
        (level, index) => /[+#]/.test(level) && level !== "+" && !(level === "#" && index === levels.length - 1),
      )
    ) {
      throw fieldError("filter", "Write a topic, where + is a whole level and # the whole last one.");
    }
    return testSession.subscribe({ filter, qos: Number(qos) }).catch(blame("filter"));
  });
  const chip = ({ filter, qos }) =>
    h.span(
      { class: "chip", key: filter },
      mono(filter),
      muted(`QoS ${qos}`),
      iconButton("close", `Unsubscribe from ${filter}`, () => attempt(() => testSession.unsubscribe(filter))),
    );
  return h.form(
    { onSubmit: subscribe },
    card(
      { title: "Subscribe" },
      h.div(
        { class: "inline-fields" },
        field(form, "filter", "Topic filter", { class: "mono" }),
        field(form, "qos", "QoS", { options: QOS_LEVELS }),
        button("Subscribe", { type: "submit", disabled: !ready }),
      ),
      subscriptions.length > 0 && actions(subscriptions.map(chip)),
    ),
  );
});

const PublishForm = component(({ topic, ready }) => {
  const form = useForm({ ...draft, topic: topic ?? draft.topic }, "publish");
  draft = form.values;
  const publish = form.submit(async ({ qos, properties, ...message }) => {
    if (!/^[^+#]+$/.test(message.topic)) throw fieldError("topic", "Write a topic with no + or #.");
    await testSession
      .publish({ ...message, qos: Number(qos), userProperties: pairsOf(properties, "properties") })
      .catch(blame("topic"));
    toast(qos === "0" ? "Sent. At QoS 0 the broker confirms nothing." : "Published and on disk");
  });
  return h.form(
    { onSubmit: publish },
    card(
      { title: "Publish" },
      h.div(
        { class: "inline-fields" },
        field(form, "topic", "Topic", { class: "mono" }),
        field(form, "qos", "QoS", { options: QOS_LEVELS }),
      ),
      field(form, "payload", "Payload", { rows: 4 }),
      field(form, "properties", "User properties", { rows: 2, placeholder: "name=value, one a line" }),
      actions(
        button("Publish", { kind: "primary", type: "submit", disabled: !ready, "aria-busy": form.busy }),
        checkbox("Retain", form.values.retain, (retain) => form.set({ retain })),
      ),
    ),
  );
});

function inboxCard({ state, messages, received, paused, subscriptions }) {
  const row = (message) =>
    Expandable({
      key: message.number,
      summary: [
        h.time(formatTime(message.time)),
        h.strong(mono(message.topic)),
        message.retain && h.abbr({ class: "retained", title: "Retained" }, "R"),
        payloadLine(message),
      ],
      details: () => [
        payloadView(message),
        facts([
          ["Topic", mono(message.topic)],
          ["Message", `${formatBytes(message.size)} at QoS ${message.qos}`],
          ["Properties", propertyList(message.userProperties)],
        ]),
      ],
    });
  const advice =
    state === "closed"
      ? "Connect, and subscribe to a filter."
      : subscriptions.length === 0
        ? "Subscribe to a filter. # matches everything."
        : "Publish one, or wait for a device.";
  const count =
    received > MAX_TEST_MESSAGES ? `latest ${MAX_TEST_MESSAGES} of ${formatCount(received)}` : received > 0 && received;
  return card(
    {
      title: ["Messages ", muted(count)],
      flush: true,
      class: "inbox",
      tools: received > 0 && [
        button(paused ? "Resume" : "Pause", { kind: "small", onClick: () => testSession.pause(!paused) }),
        button("Clear", { kind: "quiet small", onClick: testSession.clear }),
      ],
    },
    messages.length > 0 ? h.div({ class: "message-list" }, messages.map(row)) : emptyState("No messages yet", advice),
  );
}

export const TestClientScreen = component(({ params }) => {
  const session = useStore(testStore);
  const { state, who, farewell, subscriptions } = session;
  const ready = state === "connected";
  useEffect(() => {
    if (params.login && state !== "closed" && who.login !== params.login) testSession.disconnect();
  }, [params.login]);
  // Connecting takes away the form that had the focus.
  useEffect(() => {
    if (ready && document.activeElement === document.body) document.querySelector("main").focus();
  }, [ready]);

  const status = {
    closed: () => muted("MQTT 5 over WebSocket"),
    reconnecting: () => stateDot("Connection lost. Trying again…", "warn"),
    connected: () => stateDot(h.span("Connected as ", who.login ? mono(who.login) : "the operator"), "good"),
  }[state];
  return [
    pageHeader({
      title: "Test client",
      beside: status(),
      tools: state !== "closed" && button("Disconnect", { onClick: testSession.disconnect }),
    }),
    state === "closed" && ConnectForm({ key: params.login, login: params.login, farewell }),
    h.div(
      { class: "columns test-client" },
      h.div({ class: "stack" }, SubscribeForm({ subscriptions, ready }), PublishForm({ topic: params.topic, ready })),
      inboxCard(session),
    ),
  ];
});
