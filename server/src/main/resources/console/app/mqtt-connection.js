import { ApiError } from "./api.js";
import { encode, PACKET, packetReader } from "./mqtt-codec.js";
import { withQuery } from "./router.js";

const FRAME_BYTES = 32_768;

// A hidden tab's timers fire only once a minute.
const KEEP_ALIVE_SECONDS = 120;
const PING_MS = 20_000;

const REASONS = {
  0x86: "The username or the password is wrong",
  0x8b: "The broker is stopping",
  0x8e: "Another client has connected with this client id",
  0x8f: "The topic filter is not valid",
  0x90: "The topic is not valid",
  0x95: "The message is too large",
  0x97: "A limit has been reached",
  0x98: "An operator has disconnected this client",
};
const NOT_AUTHORIZED = 0x87;
const SERVER_SHUTTING_DOWN = 0x8b;

const failed = (packet) => packet.reason >= 0x80;

export const NOT_ALLOWED = "Not authorized: the login's rules do not allow this topic";

function refusal({ type, reason, explanation }) {
  const cause = explanation?.replace(/\.$/, "");
  // One code stands for many causes. The broker names the cause, except where it is a topic.
  const ofConnection = type === PACKET.CONNACK || type === PACKET.DISCONNECT;
  const unauthorized = ofConnection ? `Not authorized${cause ? `: ${cause}` : ""}` : NOT_ALLOWED;
  const words = reason === NOT_AUTHORIZED ? unauthorized : (REASONS[reason] ?? cause ?? "The broker refused");
  return new Error(`${words} (0x${reason.toString(16)}).`);
}

/** One MQTT connection over the node's own WebSocket. */
export class MqttConnection {
  #socket;
  #pings;
  #lastId = 0;
  #awaited = new Map();
  #farewell = null;

  /** @param onClose gets the broker's reason, or null if the connection was lost and is worth making again */
  constructor(onMessage, onClose) {
    this.onMessage = onMessage;
    this.onClose = onClose;
  }

  async open(ticket, login) {
    const url = new URL(withQuery("mqtt", { ticket }), location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const hello = encode.connect({ ...login, keepAlive: KEEP_ALIVE_SECONDS });
    const read = packetReader((packet) => this.#receive(packet));
    this.#socket = new WebSocket(url, "mqtt");
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => this.#send(hello);
    this.#socket.onmessage = ({ data }) => read(new Uint8Array(data));
    this.#socket.onclose = () => this.#closed();
    await this.#reply(0);
    this.#pings = setInterval(() => this.#send(encode.ping()), PING_MS);
  }

  /** Resolves once the broker has acknowledged it, or at QoS 0 once it is sent. */
  async publish(message) {
    if (message.qos === 0) this.#send(encode.publish(0, message));
    else await this.#ask(encode.publish, message);
  }

  subscribe(subscription) {
    return this.#ask(encode.subscribe, subscription);
  }

  unsubscribe(filter) {
    return this.#ask(encode.unsubscribe, filter);
  }

  close() {
    this.onClose = () => {};
    this.#send(encode.disconnect());
    this.#socket.close();
  }

  #ask(encodeWithId, subject) {
    this.#lastId = (this.#lastId % 0xffff) + 1;
    this.#send(encodeWithId(this.#lastId, subject));
    return this.#reply(this.#lastId);
  }

  #reply(id) {
    return new Promise((resolve, reject) => this.#awaited.set(id, { resolve, reject }));
  }

  #send(bytes) {
    for (let at = 0; at < bytes.length && this.#socket.readyState === WebSocket.OPEN; at += FRAME_BYTES) {
      this.#socket.send(bytes.subarray(at, at + FRAME_BYTES));
    }
  }

  #receive(packet) {
    const { type, id = 0 } = packet;
    if (type === PACKET.PUBLISH) {
      this.onMessage(packet);
      if (packet.qos > 0) this.#send(encode.acknowledge(packet.qos === 1 ? PACKET.PUBACK : PACKET.PUBREC, id));
    } else if (type === PACKET.PUBREL) {
      this.#send(encode.acknowledge(PACKET.PUBCOMP, id));
    } else if (type === PACKET.PUBREC && !failed(packet)) {
      this.#send(encode.acknowledge(PACKET.PUBREL, id));
    } else if (type === PACKET.DISCONNECT) {
      this.#farewell = packet.reason === SERVER_SHUTTING_DOWN ? null : refusal(packet);
    } else if (type !== PACKET.PINGRESP) {
      if (failed(packet)) this.#awaited.get(id)?.reject(refusal(packet));
      else this.#awaited.get(id)?.resolve();
      this.#awaited.delete(id);
    }
  }

  #closed() {
    for (const { reject } of this.#awaited.values()) {
      reject(this.#farewell ?? new ApiError("The WebSocket closed. A proxy in between must pass on upgrades.", 0));
    }
    if (this.#pings) this.onClose(this.#farewell);
    clearInterval(this.#pings);
  }
}
