import { useState } from "preact/hooks";
import { api, apiPath } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { countOf, formatCount, formatDuration, formatTime, NOTHING } from "../app/format.js";
import { nodeNow, nodeStore } from "../app/node.js";
import { linkTo } from "../app/router.js";
import { useStore } from "../app/store.js";
import {
  actions,
  adminButton,
  badge,
  emptyState,
  mono,
  muted,
  pageHeader,
  searchBox,
  stateDot,
} from "../components/controls.js";
import { confirmThen } from "../components/feedback.js";
import { Expandable } from "../components/payload.js";
import { pagedTable, stacked, usePages } from "../components/table.js";

const VERSIONS = { 3: "MQTT 3.1", 4: "MQTT 3.1.1", 5: "MQTT 5" };
const LISTED_SUBSCRIPTIONS = 2;

function subscriptionsOf({ subscriptions }) {
  const line = ({ topic_filter, qos }) => h.div(mono(topic_filter), " ", muted(`QoS ${qos}`));
  if (subscriptions.length > LISTED_SUBSCRIPTIONS) {
    return Expandable({
      summary: countOf(subscriptions.length, "subscription"),
      details: () => subscriptions.map(line),
    });
  }
  return subscriptions.length > 0 ? subscriptions.map(line) : muted(NOTHING);
}

function connectionOf(session) {
  if (!session.connected)
    return stacked(
      stateDot("Away"),
      session.expires_at ? `Kept until ${formatTime(session.expires_at)}` : "Kept for ever",
    );
  return stacked(
    stateDot(formatDuration(Math.max(1000, nodeNow() - Date.parse(session.connected_at))), "good"),
    `${VERSIONS[session.protocol_version]}${session.persistent ? ", persistent" : ""}`,
  );
}

function endButton({ session_id, client_id, connected }, refresh) {
  const question = connected
    ? {
        title: "Disconnect this client?",
        verb: "Disconnect",
        consequence: "It may connect again. To keep it out, change or delete its login.",
      }
    : {
        title: "End this session?",
        verb: "End session",
        consequence: "Its subscriptions and its queued messages are deleted.",
      };
  const end = () => api.delete(apiPath`broker/clients/${session_id}`).then(refresh);
  return adminButton(question.verb, {
    kind: "quiet small danger",
    onClick: () => confirmThen({ ...question, subject: client_id }, end),
  });
}

export const ClientsScreen = component(() => {
  const { broker } = useStore(nodeStore).overview;
  const [prefix, setPrefix] = useState("");
  const pages = usePages("broker/clients", { key: "client_id", prefix });
  const columns = [
    {
      title: "Client",
      cell: (session) =>
        stacked(mono(session.client_id), [
          h.bdi(session.username ?? "anonymous"),
          ` · ${session.ip_address}`,
          session.client_cert_cn && [" · CN ", h.bdi(session.client_cert_cn)],
        ]),
    },
    { title: "Connected", cell: connectionOf },
    { title: "Subscriptions", cell: subscriptionsOf },
    { title: "Queued", look: "number", cell: ({ queued }) => formatCount(queued) },
    { title: "In flight", look: "number", cell: ({ inflight }) => formatCount(inflight) },
    {
      title: "Dropped",
      look: "number",
      cell: ({ dropped }) => (dropped > 0 ? badge(formatCount(dropped), "warn") : 0),
    },
    { look: "tools", cell: (session) => endButton(session, pages.refresh) },
  ];
  const none = prefix
    ? emptyState("No client id starts like that", "The search minds upper and lower case.")
    : emptyState(
        "No clients",
        "Give a device a login, or connect from here.",
        actions(
          adminButton("Create a login", { href: linkTo("logins", { new: "" }) }),
          adminButton("Open the test client", { href: linkTo("test-client") }),
        ),
      );
  return [
    pageHeader({
      title: "Clients",
      beside: muted(
        `${formatCount(broker.connections)} connected, ${formatCount(broker.sessions - broker.connections)} away`,
      ),
      tools: searchBox("Client id starts with", prefix, setPrefix),
    }),
    pagedTable(pages, columns, ({ client_id }) => client_id, none),
  ];
});
