import { attempt } from "../components/feedback.js";
import { api } from "./api.js";
import { MqttConnection, NOT_ALLOWED } from "./mqtt-connection.js";
import { createStore } from "./store.js";

// The test client's connection and messages, which last while other screens are shown.

export const MAX_TEST_MESSAGES = 200;
const MAX_KEPT_BYTES = 16_384;
const REDRAW_MS = 200;
const RECONNECT_MS = 1500;

/** The state is "closed", "connected" or "reconnecting". */
export const testStore = createStore({
  state: "closed",
  who: null,
  farewell: null,
  subscriptions: [],
  messages: [],
  received: 0,
  paused: false,
});

let connection = null;
let reconnection;
let arrivals = [];
let received = 0;
let redraw = null;

function payloadOf(bytes) {
  const kept = bytes.subarray(0, MAX_KEPT_BYTES);
  const truncated = kept.length < bytes.length;
  try {
    return { truncated, payload: new TextDecoder("utf-8", { fatal: true }).decode(kept, { stream: truncated }) };
  } catch {
    return { truncated, payload: btoa(String.fromCharCode(...kept)), is_base64: true };
  }
}

/** A flood costs one redraw every so often, and only the messages that will be shown are decoded. */
function onMessage(packet) {
  arrivals.push({ packet, number: ++received, time: Date.now() });
  if (arrivals.length > 2 * MAX_TEST_MESSAGES) arrivals = arrivals.slice(-MAX_TEST_MESSAGES);
  redraw ??= setTimeout(showArrivals, REDRAW_MS);
}

function showArrivals() {
  redraw = null;
  if (testStore.value.paused) return testStore.update({ received });
  const fresh = arrivals
    .splice(0)
    .slice(-MAX_TEST_MESSAGES)
    .reverse()
    .map(({ packet, ...arrival }) => ({
      ...packet,
      ...arrival,
      ...payloadOf(packet.payload),
      size: packet.payload.length,
    }));
  testStore.update({ received, messages: [...fresh, ...testStore.value.messages].slice(0, MAX_TEST_MESSAGES) });
}

async function open(who) {
  const { ticket, ...issued } = await api.post("broker/tickets", who.password ? {} : { login: who.login || undefined });
  const opened = new MqttConnection(onMessage, (farewell) => onClose(who, farewell));
  const login = who.password ? { username: who.login, password: who.password } : issued;
  await opened.open(ticket, { ...login, clientId: who.clientId });
  return opened;
}

function onClose(who, farewell) {
  if (farewell) {
    testStore.update({ state: "closed", farewell: farewell.message, subscriptions: [] });
  } else if (testStore.value.state !== "closed") {
    testStore.update({ state: "reconnecting" });
    reconnection = setTimeout(() => reconnect(who), RECONNECT_MS);
  }
}

async function reconnect(who) {
  // While an attempt is under way the person may disconnect, and even connect as someone else.
  const givenUp = () => testStore.value.state !== "reconnecting" || testStore.value.who !== who;
  let opened;
  try {
    opened = await open(who);
  } catch (error) {
    if (!givenUp()) onClose(who, error.status === 0 || error.status === 503 ? null : error);
    return;
  }
  if (givenUp()) return opened.close();
  connection = opened;
  const { subscriptions } = testStore.value;
  testStore.update({ state: "connected", subscriptions: [] });
  for (const subscription of subscriptions) attempt(() => testSession.subscribe(subscription));
}

const subscriptionsBut = (filter) => testStore.value.subscriptions.filter((other) => other.filter !== filter);

export const testSession = {
  /** With no login it connects as the operator. With no password the node vouches for the login. */
  async connect(who) {
    connection = await open(who);
    testStore.update({ state: "connected", who, farewell: null });
  },

  disconnect() {
    clearTimeout(reconnection);
    connection.close();
    testStore.update({ state: "closed", subscriptions: [] });
  },

  async subscribe(subscription) {
    await connection.subscribe(subscription);
    testStore.update({ subscriptions: [...subscriptionsBut(subscription.filter), subscription] });
  },

  async unsubscribe(filter) {
    await connection.unsubscribe(filter);
    testStore.update({ subscriptions: subscriptionsBut(filter) });
  },

  /** At QoS 0 the broker refuses in silence, so the node is asked what its rules say. */
  async publish(message) {
    await connection.publish(message);
    if (message.qos > 0) return;
    const { login, clientId } = testStore.value.who;
    const question = { topic: message.topic, login: login || null, client_id: clientId || null };
    const { allowed } = await api.get("broker/may-publish", question);
    if (allowed === false) throw new Error(`${NOT_ALLOWED}. At QoS 0 a device would not be told.`);
  },

  pause(paused) {
    testStore.update({ paused });
    showArrivals();
  },

  clear() {
    arrivals = [];
    received = 0;
    testStore.update({ messages: [], received });
  },
};
