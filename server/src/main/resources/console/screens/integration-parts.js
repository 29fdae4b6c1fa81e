import { destinationOf } from "../app/destinations.js";
import { h } from "../app/dom.js";
import { countOf, formatCount, humanize } from "../app/format.js";
import { linkTo } from "../app/router.js";
import { adminButton, badge, emptyState, stateDot } from "../components/controls.js";
import { dataTable, rowLink, stacked } from "../components/table.js";

const STATE_TONES = { running: "good", waiting: "bad", paused: "bad" };

export const integrationState = ({ state }) => stateDot(humanize(state), STATE_TONES[state]);

/** Its count is not one of rows, since a message has any number of readings. */
export const isReadings = ({ name, defined_in }) => defined_in === "built_in" && name === "readings";

function triggersOf({ name, from, topics, events, defined_in }) {
  if (from !== "broker") return from;
  if (isReadings({ name, defined_in })) return "Counts the messages that it looks through for devices' values";
  return [...topics, events.length > 0 && countOf(events.length, "event type")].filter(Boolean).join(", ");
}

export function integrationTable(integrations, { brief } = {}) {
  const columns = [
    {
      title: "Name",
      cell: (integration) =>
        stacked(
          rowLink(integration.name, "integrations", { name: integration.name }),
          !brief && h.bdi(triggersOf(integration)),
        ),
    },
    {
      title: "To",
      look: "wide",
      cell: ({ to, status }) =>
        stacked(destinationOf(to)?.title, !brief && status.delivery && humanize(status.delivery)),
    },
    {
      title: "State",
      cell: ({ status }) => [
        integrationState(status),
        status.dead_letters > 0 &&
          h.div({ class: "narrow" }, badge(countOf(status.dead_letters, "dead letter"), "warn")),
      ],
    },
    { title: "Lag", look: "number", cell: ({ status }) => formatCount(status.lag) },
    { title: "Landed", look: "number wide", cell: ({ status }) => formatCount(status.processed) },
    {
      title: "Dead letters",
      look: "number wide",
      cell: ({ status }) => (status.dead_letters > 0 ? badge(formatCount(status.dead_letters), "warn") : 0),
    },
  ];
  return h.div(
    { class: "integration-table" },
    dataTable(columns, integrations, ({ name }) => name),
  );
}

export const noIntegrations = () =>
  emptyState(
    "No integrations of your own yet",
    "Land messages in your own table in PostgreSQL, SQLite or DuckDB, or forward them to Kafka or another broker.",
    adminButton("Add an integration", { href: linkTo("integrations", { new: "" }) }),
  );
