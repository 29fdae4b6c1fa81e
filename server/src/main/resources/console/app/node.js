import { api, isAdmin } from "./api.js";
import { poll } from "./live.js";
import { createStore } from "./store.js";

const MAX_SAMPLES = 300;
const PATIENCE_MS = 8000;

/** The node's figures, the rates between them, and whether it has stopped answering. */
export const nodeStore = createStore({ overview: null, samples: [], lost: false });

/** What may need a person: integrations, the devices' summary and recent refusals. */
export const healthStore = createStore(null);

function sampleBetween(before, after) {
  const seconds = (Date.parse(after.time) - Date.parse(before.time)) / 1000;
  const rate = (counter) => (after.broker[counter] - before.broker[counter]) / seconds;
  return {
    time: Date.parse(after.time) / 1000,
    received: rate("messages_received"),
    sent: rate("messages_sent"),
    bytesIn: rate("bytes_received"),
    bytesOut: rate("bytes_sent"),
  };
}

function onOverview({ data: overview }) {
  if (!overview) return nodeStore.update({ lost: true });
  const { overview: before, samples } = nodeStore.value;
  const sameRun = before?.started_at === overview.started_at;
  nodeStore.set({
    overview,
    samples: sameRun ? [...samples, sampleBetween(before, overview)].slice(-MAX_SAMPLES) : [],
    lost: false,
  });
}

async function loadHealth(signal) {
  const [integrations, devices, refusals] = await Promise.all([
    api.all("integrations", { built_in: true }, signal),
    api.get("devices/summary", {}, signal),
    isAdmin() ? api.all("broker/refusals", {}, signal) : [],
  ]);
  return { integrations, devices, refusals };
}

/** For after a change, which should show at once. */
export async function refreshHealth() {
  healthStore.set(await loadHealth());
}

/** Returns a function that stops it. */
export function watchNode() {
  const stops = [
    poll(() => api.get("overview", {}, AbortSignal.timeout(PATIENCE_MS)), onOverview, { every: 1000 }),
    poll(loadHealth, ({ data }) => data && healthStore.set(data)),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}

/** The node's time in milliseconds, which the browser's clock may be far from. */
export function nodeNow() {
  const { overview } = nodeStore.value;
  return overview ? Date.parse(overview.time) : Date.now();
}

/** Where a device reaches a listener, as far as the browser can tell. */
export function listenerAddress(scheme) {
  const [, host, port] = nodeStore.value.overview.listeners[scheme]?.match(/^(.*):(\d+)$/) ?? [];
  return port && { host: /^[0.:[\]]*$/.test(host) ? location.hostname : host, port };
}
