import { destinationOf, destinations } from "../app/destinations.js";
import { linesOf } from "../app/format.js";
import { pairsOf } from "../components/form.js";
import { shapingDraft, shapingOf } from "./shaping-draft.js";

// An integration as the form holds it, and the way from and to the API's object.

export const ON_ERROR = [
  ["dead_letter", "Keep it as a dead letter"],
  ["retry", "Retry, then keep it"],
  ["skip", "Skip and count it"],
];

const MESSAGE_TEMPLATE = `INSERT INTO mqtt_messages (id, time, topic, client_id, payload)
VALUES (\${id}, \${time}, \${topicName}, \${clientId}, \${payload})`;

const EVENT_TEMPLATE = `INSERT INTO mqtt_events (id, time, event_type, client_id, ip_address)
VALUES (\${id}, \${time}, \${eventType}, \${clientId}, \${ipAddress})`;

/** Fields of every integration that go to the API as they are typed. Left empty, they take its defaults. */
const PLAIN = ["start", "on_error", "delivery", "retries", "retry_pause"];

/** The settings that say how rows are made have a step of their own. */
const ROWS = ["sql", "events_sql", "table"];

/** These are drawn from their declaration too, but in that step. */
export const OF_TABLES = ["latest", "keep", "rollups"];

export const typeOf = (draft) => destinations.find(({ name }) => name === draft.type);

export const takes = (draft, key) => typeOf(draft).settings.some(({ name }) => name === key);

/** The destination's settings that the form draws from their declaration alone. */
export const ownSettings = (draft) =>
  typeOf(draft).settings.filter(({ name }) => !(takes(draft, "sql") && ROWS.includes(name)));

const allSettings = () => destinations.flatMap(({ settings }) => settings);

const pairsFrom = (text, key) => Object.fromEntries(pairsOf(text, key).map(({ name, value }) => [name, value]));

/** What belongs to one kind of destination. Nothing of it carries over to another kind, least of all a secret. */
export function destinationDraft(type, existing) {
  const stored = existing?.to && destinationOf(existing.to)?.name === type ? existing : {};
  const own = ownSettings({ type });
  return {
    ...Object.fromEntries(own.map(({ name, type }) => [name, type === "array" ? (stored[name] ?? []) : String(stored[name] ?? "")])),
    type,
    to: stored.to ?? typeOf({ type }).example,
    storedSecrets: own.map(({ name }) => name).filter((name) => stored[`has_${name}`]),
    removedSecrets: [],
  };
}

export function draftOf(integration) {
  const { name = "", from = "broker", to = "", topics, exclude = [], events = [], metadata = {} } = integration;
  return {
    ...Object.fromEntries(PLAIN.map((key) => [key, String(integration[key] ?? "")])),
    id: integration.id,
    revision: integration.revision,
    ...shapingDraft(integration),
    name,
    events,
    source: from === "broker" ? "broker" : "other",
    from: from === "broker" ? "" : from,
    topics: topics.join("\n"),
    exclude: exclude.join("\n"),
    mode: integration.table ? "table" : "sql",
    table: integration.table ?? "",
    sql: integration.sql ?? MESSAGE_TEMPLATE,
    events_sql: integration.events_sql ?? EVENT_TEMPLATE,
    metadata: Object.entries(metadata)
      .map(([key, value]) => `${key}=${value}`)
      .join("\n"),
    ...destinationDraft((destinationOf(to) ?? destinations[0]).name, integration),
  };
}

/** Another system's messages are all wanted unless something in particular is. */
export const wantsMessages = (draft) =>
  linesOf(draft.topics).length > 0 || (draft.source === "other" && draft.events.length === 0);

/** Only an automatic table is pruned and rolled up. */
export const applies = (draft, { name }) =>
  !(takes(draft, "sql") && ["keep", "rollups"].includes(name)) || (draft.mode === "table" && wantsMessages(draft));

function settingOf(draft, { name, type }) {
  if (!applies(draft, { name })) return null;
  if (type === "array") {
    const filled = draft[name].map((item) => Object.entries(item).filter(([, value]) => value)).filter((parts) => parts.length > 0);
    return filled.length > 0 ? filled.map(Object.fromEntries) : null;
  }
  if (draft[name]) return type === "object" ? pairsFrom(draft[name], name) : draft[name];
  // A secret that is left out stays as it is stored.
  return draft.storedSecrets.includes(name) && !draft.removedSecrets.includes(name) ? undefined : null;
}

function rowsOf(draft) {
  const messages = wantsMessages(draft);
  return {
    sql: messages && draft.mode === "sql" ? draft.sql : null,
    table: messages && draft.mode === "table" ? draft.table : null,
    events_sql: draft.events.length > 0 ? draft.events_sql : null,
  };
}

export function integrationOf(draft) {
  return {
    ...Object.fromEntries(allSettings().map(({ name }) => [name, null])),
    ...Object.fromEntries(ownSettings(draft).map((setting) => [setting.name, settingOf(draft, setting)])),
    ...(takes(draft, "sql") && rowsOf(draft)),
    ...Object.fromEntries(PLAIN.map((key) => [key, draft[key] || null])),
    ...shapingOf(draft),
    // The id lets a check use the saved secrets. The revision is the one that the form was filled from.
    id: draft.id,
    revision: draft.revision,
    name: draft.name || null,
    from: draft.source === "broker" ? "broker" : draft.from,
    topics: linesOf(draft.topics),
    exclude: linesOf(draft.exclude),
    events: draft.events,
    to: draft.to.trim(),
    metadata: pairsFrom(draft.metadata, "metadata"),
  };
}
