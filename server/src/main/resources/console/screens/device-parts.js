import { api, apiPath } from "../app/api.js";
import { classes } from "../app/dom.js";
import { formatAgo, humanize } from "../app/format.js";
import { adminButton, badge, mono, muted, stateDot } from "../components/controls.js";
import { attempt } from "../components/feedback.js";

const FORMATS = { homeassistant: "Home Assistant discovery", sparkplug: "Sparkplug B" };

export const deviceFormat = ({ format }) => FORMATS[format] ?? humanize(format);

export const deviceModel = ({ manufacturer, model }) => [manufacturer, model].filter(Boolean).join(" ");

export const announcer = (login) => (login ? mono(login) : muted("anonymous"));

export function deviceBadges({ state, review }) {
  return review
    ? badge("Change held", "warn")
    : { discovered: badge("New", "accent"), accepted: badge("Accepted", "good"), ignored: badge("Ignored") }[state];
}

export function devicePresence({ online, last_seen }) {
  if (online === false) return stateDot("Offline", "bad");
  return last_seen
    ? stateDot(formatAgo(last_seen), online && "good")
    : stateDot(online ? "Online" : "Not heard", online && "good");
}

export function deviceDecisions({ id, state }, refresh, kind) {
  const decide = (verb) => () => attempt(() => api.post(apiPath`devices/${id}/${verb}`).then(refresh));
  return [
    state !== "accepted" &&
      adminButton("Accept", {
        kind,
        title: "From now on, hold other logins' changes to it for review",
        onClick: decide("accept"),
      }),
    state !== "ignored" &&
      adminButton("Ignore", {
        kind: classes(kind, "quiet"),
        title: "Store no more of its readings",
        onClick: decide("ignore"),
      }),
  ];
}
