import { h } from "../app/dom.js";
import { humanize } from "../app/format.js";
import { listenerAddress } from "../app/node.js";
import { linkTo } from "../app/router.js";
import { actions, button, card, codeBlock, copyButton, facts, mono, notice } from "../components/controls.js";

const PROFILE_TITLES = {
  shelly_gen1: "Shelly Gen 1",
  esphome: "ESPHome",
  zigbee2mqtt: "Zigbee2MQTT",
  sparkplug: "Sparkplug B",
  device: "Any device",
  integration: "Read-only",
  full: "Full access",
};

export const profileTitle = (profile) => (profile ? (PROFILE_TITLES[profile] ?? humanize(profile)) : "Own rules");

const shellWord = (word) => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Edited rules no longer have a profile's name, but the device is still of the kind that they most resemble. */
function kindOf(login, profiles) {
  const rulesOf = ({ publish, subscribe }) => [...publish.map((rule) => `>${rule}`), ...subscribe.map((rule) => `<${rule}`)];
  const own = rulesOf(login);
  const likeness = (profile) =>
    rulesOf(profile).filter((rule) => own.includes(rule)).length / new Set([...own, ...rulesOf(profile)]).size;
  const related = profiles.filter(({ publish }) => login.publish.includes(publish[0]));
  return login.profile ?? related.sort((one, other) => likeness(other) - likeness(one))[0]?.name;
}

function covers(filter, topic) {
  const levels = topic.split("/");
  const wanted = filter.split("/");
  return (
    wanted.every((level, index) => level === "#" || (index < levels.length && [levels[index], "+"].includes(level))) &&
    (wanted.at(-1) === "#" || wanted.length === levels.length)
  );
}

/** A command that the login's rules allow, or null if they allow none. */
function trialCommand({ name, password, expanded }, { scheme, host, port }) {
  const clientId = `${name}-trial`;
  const filled = (rules) => rules.map((rule) => rule.replaceAll("%c", clientId));
  const topicIn = (rule) => (rule === "#" ? `${name}/#` : rule).replaceAll("+", name).replace("#", "temperature");
  const allowed = (action) => (topic) => !filled(expanded[`deny_${action}`]).some((rule) => covers(rule, topic));
  const topic = filled(expanded.publish).map(topicIn).find(allowed("publish"));
  const filter = filled(expanded.subscribe).find(allowed("subscribe"));
  if (!topic && !filter) return null;
  const words = [
    [topic ? "mosquitto_pub" : "mosquitto_sub", "-h", host, "-p", port],
    scheme === "mqtts" ? ["--cafile", "ca.pem"] : [],
    Object.values(expanded).some((rules) => rules.some((rule) => rule.includes("%c"))) ? ["-i", clientId] : [],
    ["-u", name, "-P", password],
    topic ? ["-q", "1", "-t", topic, "-m", "21.5"] : ["-v", "-t", filter],
  ];
  return words.flat().map(shellWord).join(" ");
}

/** Where the settings go on each kind of device, and what to put there. */
function deviceSetup(profile, login, address) {
  const { name, password } = login;
  const { scheme, host, port } = address;
  const yaml = JSON.stringify;
  switch (profile) {
    case "shelly":
      return [
        "On the Shelly's page, under Settings, MQTT",
        `Server: ${host}:${port}\nMQTT prefix: ${name}\nUsername: ${name}\nPassword: ${password}`,
      ];
    case "shelly_gen1":
      return [
        "On the Shelly's page, under Internet & Security, Advanced",
        `Server: ${host}:${port}\nUsername: ${name}\nPassword: ${password}`,
      ];
    case "tasmota":
      // Backlog cuts its line at a semicolon and has no escape for one. A lone digit means "clear" or "reset" there.
      if (/[;"]|^\d$/.test(name)) {
        return [
          "On Tasmota's page, under Configuration, MQTT",
          `Host: ${host}\nPort: ${port}\nUser: ${name}\nPassword: ${password}\nTopic: ${name}`,
        ];
      }
      return [
        "In Tasmota's console",
        `Backlog MqttHost ${host}; MqttPort ${port}; MqttUser ${name}; MqttPassword ${password}; Topic ${name}`,
      ];
    case "esphome":
      return [
        "In the node's YAML",
        `mqtt:\n  broker: ${yaml(host)}\n  port: ${port}\n  username: ${yaml(name)}\n  password: ${yaml(password)}`,
      ];
    case "zigbee2mqtt":
      return [
        "In configuration.yaml",
        `mqtt:\n  server: ${scheme}://${host}:${port}\n  base_topic: ${yaml(name)}\n  user: ${yaml(name)}\n  password: ${yaml(password)}\nhomeassistant:\n  enabled: true`,
      ];
    case "sparkplug":
      return [
        "In the edge node's settings",
        `Server: ${scheme === "mqtts" ? "ssl" : "tcp"}://${host}:${port}\nEdge node id: ${name}\nUsername: ${name}\nPassword: ${password}`,
      ];
    default:
      return ["To try it from a shell", trialCommand(login, address)];
  }
}

const takeFocus = (element) => element?.focus();

export function loginSecret(login, profiles) {
  const { name, password } = login;
  const scheme = ["mqtt", "mqtts"].find(listenerAddress);
  const { host, port } = listenerAddress(scheme) ?? {};
  const copyable = (what, text) => text && h.span({ class: "copyable" }, mono(text), copyButton(what, text));
  const address = { scheme, host: host ?? "HOST", port: port ?? "PORT" };
  const [where, settings] = deviceSetup(kindOf(login, profiles), login, address);
  return card(
    { class: "secret", tabIndex: -1, ref: takeFocus },
    notice("warn", h.strong("Copy the password now."), " The node keeps only its hash, so it cannot be shown again."),
    facts([
      ["Host", copyable("the host", host)],
      ["Port", port && [copyable("the port", port), scheme === "mqtts" && " with TLS"]],
      ["Username", copyable("the username", name)],
      ["Password", copyable("the password", password)],
    ]),
    /^(localhost|127\.|\[::1\])/.test(host) &&
      h.p(
        { class: "hint" },
        "That host works only on the node's own machine. Other devices need its address on the network.",
      ),
    settings && h.div(h.h4(where), codeBlock(settings)),
    actions(
      button("Done", { kind: "primary", href: linkTo("logins") }),
      button("Try it in the test client", { href: linkTo("test-client", { login: name }) }),
    ),
  );
}
