import { useState } from "preact/hooks";
import { api } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { formatAgo, formatBytes, formatCount, formatTime } from "../app/format.js";
import { isReading, jsonLines, pointerTo } from "../app/json.js";
import { useLive } from "../app/live.js";
import { nodeStore } from "../app/node.js";
import { linkTo } from "../app/router.js";
import {
  actions,
  adminButton,
  badge,
  button,
  copyButton,
  emptyState,
  facts,
  loadState,
  mono,
  muted,
  notice,
} from "../components/controls.js";
import { confirmThen } from "../components/feedback.js";
import { HistoryChart } from "../components/history-chart.js";
import { Expandable, payloadLine, payloadView, propertyList } from "../components/payload.js";
import { topicErasure } from "./repairs.js";

const hasNumbers = ({ payload, is_base64 }) =>
  !is_base64 && (isReading(payload) || jsonLines(payload)?.some(({ text }) => isReading(text)));

const PastMessages = component(({ topic, live, charting }) => {
  const [paused, setPaused] = useState(null);
  const items = paused ?? live.data?.items;
  const row = (message, index) =>
    Expandable({
      key: `${message.time} ${message.time === items[index + 1]?.time ? index : ""}`,
      summary: [h.time(formatTime(message.time)), payloadLine(message)],
      details: () => [
        payloadView(message, charting),
        muted(
          `QoS ${message.qos}`,
          message.retain && ", retained",
          message.client_id && [", from ", mono(message.client_id)],
        ),
      ],
    });
  const sql = `SELECT time, payload, client_id\nFROM messages\nWHERE topic = '${topic.replaceAll("'", "''")}'\nORDER BY time DESC\nLIMIT 1000`;
  return h.div(
    h.div(
      { class: "section-head" },
      h.h3("History"),
      items?.length > 0 &&
        actions(
          button(paused ? "Resume" : "Pause", { kind: "quiet small", onClick: () => setPaused(paused ? null : items) }),
          nodeStore.value.overview.history === "embedded" &&
            button("Query", { kind: "quiet small", href: linkTo("sql", { sql }) }),
        ),
    ),
    loadState(live),
    items?.length === 0 &&
      h.p(muted("Nothing is stored for this topic. See history.topics and history.exclude in the settings.")),
    items?.length > 0 && h.div({ class: "message-list" }, items.map(row)),
  );
});

function clearRetained(topic, onDone) {
  const question = {
    title: "Clear the retained message?",
    subject: topic,
    consequence: "Subscribers get an empty message now, and new ones get nothing.",
    verb: "Clear",
    success: "Cleared",
  };
  confirmThen(question, () => api.delete("topics/retained", { topic }).then(onDone));
}

function messageFacts({ last, messages }) {
  return facts([
    ["Arrived", `${formatTime(last.time)} (${formatAgo(last.time)})`],
    [
      "From",
      (last.client_id || last.username) && [
        mono(last.client_id ?? last.username),
        last.client_id && last.username && last.username !== last.client_id && [" as ", mono(last.username)],
      ],
    ],
    [
      "Message",
      `${formatBytes(last.size)} at QoS ${last.qos}${messages > 0 ? `, ${formatCount(messages)} seen live` : ""}`,
    ],
    ["Content type", last.content_type && mono(last.content_type)],
    ["Properties", propertyList(last.user_properties)],
  ]);
}

export const TopicDetail = component(({ topic }) => {
  const live = useLive((signal) => api.get("topics/last", { topic }, signal), [], { every: 1000 });
  const [clicked, setClicked] = useState(null);
  const { last, retained } = live.data ?? {};
  const stored = nodeStore.value.overview.history !== "off";
  const past = useLive(async (signal) => (stored ? api.get("history/messages", { topic }, signal) : null), [stored], {
    rest: 20,
  });
  // The last message may be a sensor's nan, or the empty one that cleared the topic.
  const numeric = stored ? [last, ...(past.data?.items ?? [])].find((message) => message && hasNumbers(message)) : null;
  const path = clicked ?? (numeric && isReading(numeric.payload) ? [] : null);
  const pointer = path && pointerTo(path);
  const charting = stored ? { onNumber: setClicked, charted: pointer } : {};

  return [
    h.header(
      h.a({ class: "back", href: linkTo("topics") }, "All topics"),
      h.div(
        { class: "topic-name" },
        h.h2(mono(topic)),
        copyButton("the topic", topic),
        retained && badge("Retained", "accent"),
      ),
      actions(
        adminButton("Publish", { kind: "small", href: linkTo("test-client", { topic }) }),
        adminButton("Make a table", { kind: "small", href: linkTo("integrations", { new: "", topic }) }),
        retained &&
          adminButton("Clear retained", { kind: "small danger", onClick: () => clearRetained(topic, live.refresh) }),
        topicErasure(topic),
      ),
    ),
    loadState(live),
    last === null && !numeric && emptyState("No recent message", "The next one appears here."),
    last && h.div({ class: "last-message" }, payloadView(last, charting), messageFacts(live.data)),
    live.data &&
      numeric &&
      numeric !== last &&
      !isReading(numeric.payload) &&
      h.div(
        h.div({ class: "section-head" }, h.h3(`Last with numbers, at ${formatTime(numeric.time)}`)),
        payloadView(numeric, charting),
      ),
    numeric && !path && h.p({ class: "hint" }, "Click a number to chart it."),
    retained &&
      retained.payload !== last.payload &&
      h.div(h.div({ class: "section-head" }, h.h3(`Retained at ${formatTime(retained.time)}`)), payloadView(retained)),
    stored &&
      path &&
      HistoryChart({ key: pointer, title: path.join(".") || "Value", source: { topic, pointer }, height: 200 }),
    stored
      ? PastMessages({ topic, live: past, charting })
      : notice(
          "warn",
          "History is off, so there are no past messages and no charts. Set history.enabled to keep them.",
        ),
  ];
});
