import { useState } from "preact/hooks";
import { api, apiPath } from "../app/api.js";
import { classes, component, h } from "../app/dom.js";
import { formatAgo, formatCount, formatRounded, formatTime, humanize } from "../app/format.js";
import { useLive } from "../app/live.js";
import { nodeStore, refreshHealth } from "../app/node.js";
import { goTo, withQuery } from "../app/router.js";
import {
  adminButton,
  button,
  card,
  emptyState,
  facts,
  loadState,
  mono,
  muted,
  notice,
  pageHeader,
} from "../components/controls.js";
import { Diff } from "../components/diff.js";
import { attempt, confirmThen } from "../components/feedback.js";
import { HistoryChart } from "../components/history-chart.js";
import { Expandable, payloadView } from "../components/payload.js";
import { dataTable, stacked } from "../components/table.js";
import { announcer, deviceBadges, deviceDecisions, deviceFormat, deviceModel, devicePresence } from "./device-parts.js";
import { deviceRepairs } from "./repairs.js";

function reviewCard({ id, review, announced_by }, refresh) {
  // The revision makes sure that what is applied is what was shown.
  const decide = (verdict, success) => () =>
    attempt(
      () =>
        api
          .post(withQuery(apiPath`devices/${id}/review/${verdict}`, { revision: review.revision }))
          .finally(refresh)
          .then(refreshHealth),
      success,
    );
  const change = ({ topic, current, proposed }) =>
    h.div(
      { key: topic },
      h.p(mono(topic)),
      Diff({
        before: current,
        after: proposed,
        titles: [current === null ? "Now: nothing" : "Now", proposed === null ? "Proposed: remove it" : "Proposed"],
      }),
    );
  return card(
    {
      title: "Change held for review",
      class: "review",
      tools: [
        adminButton("Reject", { onClick: decide("reject", "Rejected") }),
        adminButton("Apply", { kind: "primary", onClick: decide("apply", "Applied") }),
      ],
    },
    h.p(
      announcer(review.login),
      review.client_id && review.client_id !== review.login && [" (client ", mono(review.client_id), ")"],
      ` sent this at ${formatTime(review.time)}. The device was announced by `,
      announcer(announced_by),
      ". Nothing changes until it is applied.",
    ),
    review.changes.map(change),
  );
}

function entityTile(entity, chosen, onChoose) {
  const value = entity.text ?? formatRounded(entity.value);
  return h.button(
    {
      key: entity.name,
      type: "button",
      class: "stat entity",
      "aria-pressed": chosen,
      disabled: entity.value === null && entity.text !== null,
      title: entity.topic,
      onClick: onChoose,
    },
    h.bdi({ class: "stat-label" }, entity.name),
    h.span({ class: classes("stat-value", value.length > 9 && "long") }, h.bdi(value), entity.unit && h.small(h.bdi(entity.unit))),
    h.span(
      { class: classes("stat-note", entity.problem && "error") },
      entity.problem ?? (entity.time ? formatAgo(entity.time) : "No value yet"),
    ),
  );
}

function unreadCard(unread) {
  const columns = [
    { title: "What", cell: ({ what, reason }) => stacked(h.bdi(what ?? "The whole message"), h.bdi(reason)) },
    { title: "Topic", look: "wide", cell: ({ topic }) => mono(topic) },
    { title: "Times", cell: ({ count }) => formatCount(count) },
    { title: "Last", look: "wide", cell: ({ time }) => formatAgo(time) },
  ];
  return card({ title: "Not read", flush: true }, dataTable(columns, unread));
}

function aboutCard(device) {
  const counters = Object.entries(device.counters).filter(([, count]) => count > 0);
  const config = ({ topic, login, config }) =>
    Expandable({
      key: topic,
      summary: mono(topic),
      details: () => [payloadView({ payload: config }), muted("From ", announcer(login))],
    });
  return h.div(
    { class: "columns" },
    card(
      { title: "Announcements", flush: true },
      device.configs.length > 0
        ? h.div({ class: "message-list" }, device.configs.map(config))
        : emptyState("None", "Its entities were learned from its messages."),
    ),
    card(
      { title: "About" },
      facts([
        ["Id", mono(device.id)],
        ["Model", deviceModel(device) ? h.bdi(deviceModel(device)) : null],
        ["Format", deviceFormat(device)],
        ["Announced by", announcer(device.announced_by)],
        ["Client", device.client_id && mono(device.client_id)],
        ["Last seen", devicePresence(device)],
        ...counters.map(([name, count]) => [humanize(name), formatCount(count)]),
      ]),
    ),
  );
}

function forgetDevice({ id, name }) {
  const question = {
    title: "Forget this device?",
    subject: name,
    consequence: "Its readings stay. It comes back if it announces itself again.",
    verb: "Forget",
  };
  confirmThen(question, () => api.delete(apiPath`devices/${id}`).then(() => goTo("devices")));
}

export const DevicePage = component(({ id }) => {
  const live = useLive((signal) => api.get(apiPath`devices/${id}`, {}, signal), [], { every: 1000 });
  const [chosenName, setChosenName] = useState(null);
  const device = live.data;
  const parent = ["devices", "Devices"];
  if (!device) return [pageHeader({ title: id, parent }), loadState(live)];

  const { entities } = device;
  const chosen =
    entities.find(({ name }) => name === chosenName) ??
    entities.find(({ unit, value }) => unit && value !== null) ??
    entities.find(({ text }) => text === null);
  const stored = nodeStore.value.overview.history !== "off";
  return [
    pageHeader({
      title: device.name,
      parent,
      beside: deviceBadges(device),
      tools: [
        deviceDecisions(device, live.refresh),
        deviceRepairs(device),
        adminButton("Forget", { kind: "quiet danger", onClick: () => forgetDevice(device) }),
      ],
    }),
    loadState(live),
    device.review && reviewCard(device, live.refresh),
    entities.length > 0
      ? h.div(
          { class: "entities" },
          entities.map((entity) => entityTile(entity, entity === chosen, () => setChosenName(entity.name))),
        )
      : card(
          {},
          emptyState(
            "No entities",
            device.state === "ignored"
              ? "Accept the device to read its values."
              : "They appear when the device reports.",
          ),
        ),
    chosen &&
      (stored
        ? card(
            {},
            HistoryChart({
              title: chosen.name,
              key: chosen.name,
              source: { device_id: id, entity: chosen.name },
              height: 260,
            }),
          )
        : notice("warn", "History is off, so there are no charts. Set history.enabled to keep readings.")),
    device.unread.length > 0 && unreadCard(device.unread),
    aboutCard(device),
  ];
});
