import { isAdmin } from "./api.js";
import { countOf, formatBytes } from "./format.js";
import { nodeNow } from "./node.js";

const RECENT_MS = 15 * 60_000;
const LOW_DISK_BYTES = 2 ** 30;
const DROP_REASONS = {
  log_full: "The log was full.",
  retained_full: "There was no room to retain them. Raise broker.max_retained_bytes, or the heap.",
  slow_subscriber: "A subscriber could not keep up with QoS 0.",
  queue_full: "A session's queue was full. See which under Clients.",
};

const concern = (tone, title, detail, screen, params) => ({ tone, title, detail, screen, params });

function* diskConcerns(disk) {
  if (disk.log_failed) {
    yield concern("bad", "The log cannot be written", "Nothing is acknowledged. Check the disk, and restart the node.");
  }
  if (disk.log_full) {
    yield concern(
      "bad",
      "The log is full",
      "Publishes are refused. Mend or disable the integration that lags, or raise log.max_size.",
      "integrations",
    );
  }
  if (disk.free_bytes < LOW_DISK_BYTES) {
    yield concern(
      "warn",
      `Only ${formatBytes(disk.free_bytes)} of disk is free`,
      "Free some space, or set history.keep.",
    );
  }
  if (disk.log_damaged_bytes > 0) {
    yield concern(
      "bad",
      `${formatBytes(disk.log_damaged_bytes)} of the log was damaged`,
      "The node's own log says where.",
    );
  }
  if (disk.log_dropped_bytes > 0) {
    yield concern(
      "warn",
      `${formatBytes(disk.log_dropped_bytes)} of the log was deleted unread`,
      "The events of the integration that lagged say when.",
      "integrations",
    );
  }
}

function* integrationConcerns({ name, status }) {
  if (status.state === "waiting" || status.state === "paused") {
    yield concern("bad", `${name} is ${status.state}`, status.reason, "integrations", { name });
  }
  if (status.dead_letters > 0) {
    yield concern(
      "warn",
      `${name} has ${countOf(status.dead_letters, "dead letter")}`,
      "See why each was refused, mend the cause, then retry.",
      "integrations",
      { name, tab: "dead-letters" },
    );
  }
}

function* accessConcerns(overview, refusals) {
  if (overview.admits_nobody && Object.keys(overview.listeners).length > 0) {
    yield concern("warn", "No device can connect yet", "Create a login for the first one.", "logins", { new: "" });
  }
  const recent = refusals.filter((refusal) => !refusal.allowed_now && nodeNow() - Date.parse(refusal.time) < RECENT_MS);
  if (recent.length > 0) {
    yield concern(
      "warn",
      `${countOf(recent.length, "refusal")} in the last 15 minutes`,
      "See who was refused, and which rule was missing.",
      "logins",
      { tab: "refusals" },
    );
  }
}

function* deviceConcerns({ reviews, problems }) {
  if (reviews > 0) {
    yield concern(
      "warn",
      `${countOf(reviews, "device change")} held for review`,
      "A login other than the device's own wants to change it.",
      "devices",
    );
  }
  if (problems > 0) {
    yield concern(
      "warn",
      `${countOf(problems, "announcement")} could not be used`,
      "See the topic and the reason.",
      "devices",
    );
  }
}

function* dropConcerns(dropped) {
  for (const [reason, detail] of Object.entries(DROP_REASONS)) {
    if (dropped[reason] > 0)
      yield concern("warn", `${countOf(dropped[reason], "message")} dropped since the start`, detail);
  }
}

/** Whatever needs a person, the gravest first. */
export function concernsOf(overview, health) {
  return [
    ...diskConcerns(overview.disk),
    ...health.integrations.flatMap((integration) => [...integrationConcerns(integration)]),
    ...deviceConcerns(health.devices),
    ...(isAdmin() ? accessConcerns(overview, health.refusals) : []),
    ...dropConcerns(overview.broker.dropped),
  ].sort((one, other) => (other.tone === "bad") - (one.tone === "bad"));
}
