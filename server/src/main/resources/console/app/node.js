import { api, isAdmin } from "./api.js";
import { poll } from "./live.js";
import { createStore } from "./store.js";

const MAX_SAMPLES = 300;
const PATIENCE_MS = 8000;
const HEALTH_PATIENCE_MS = 20_000;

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

const HEALTH = {
  integrations: (signal) => api.all("integrations", { built_in: true }, signal),
  devices: (signal) => api.get("devices/summary", {}, signal),
  refusals: async (signal) => (isAdmin() ? api.all("broker/refusals", {}, signal) : []),
};

const known = {};

/** Each part comes by itself, so that one which is slow holds back no other. */
function learn(part, data) {
  known[part] = data;
  if (Object.keys(HEALTH).every((each) => each in known)) healthStore.set({ ...known });
}

/** For after a change, which should show at once. If that fails, the change was still made, and the next poll shows it. */
export const refreshHealth = () =>
  Promise.allSettled(Object.entries(HEALTH).map(async ([part, load]) => learn(part, await load())));

/** Returns a function that stops it. */
export function watchNode() {
  const stops = [
    poll(() => api.get("overview", {}, AbortSignal.timeout(PATIENCE_MS)), onOverview, { every: 1000 }),
    ...Object.entries(HEALTH).map(([part, load]) =>
      poll(
        () => load(AbortSignal.timeout(HEALTH_PATIENCE_MS)),
        ({ data }) => data && learn(part, data),
      ),
    ),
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
