import { useEffect } from "preact/hooks";
import { api, apiPath } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { countOf, formatTime } from "../app/format.js";
import { actions, button, card, emptyState, facts, loadState, mono } from "../components/controls.js";
import { attempt, confirmThen } from "../components/feedback.js";
import { Expandable, payloadLine, payloadView } from "../components/payload.js";
import { stacked, usePages } from "../components/table.js";

export const DeadLetters = component(({ name, status, replayable }) => {
  const path = apiPath`integrations/${name}/dead-letters`;
  const pages = usePages(path);
  useEffect(pages.refresh, [status.dead_letters]);

  const retry = () => attempt(() => api.post(`${path}/retry`), "Retrying. Those that fail again stay here.");
  const consequence = replayable
    ? "What is discarded can no longer be retried. While the log holds its message, a replay still delivers it."
    : "What is discarded can no longer be retried. It arrives only if the source sends its message again.";
  const discard = (title, target) => () =>
    confirmThen({ title, consequence, verb: "Discard" }, () => api.delete(target).then(pages.refresh));

  const letter = ({ id, time, error, code, message }) => {
    const payload = {
      payload: message.payload ?? message.details,
      is_base64: message.is_base64,
      truncated: message.payload_truncated,
    };
    return Expandable({
      key: id,
      summary: [
        h.time(formatTime(time)),
        stacked(
          [h.strong(mono(message.topic ?? message.event_type)), " · ", payloadLine(payload)],
          h.bdi({ class: "error" }, error),
        ),
      ],
      details: () => [
        payloadView(payload),
        facts([
          ["Error", h.bdi({ class: "prose" }, error, code && ` (${code})`)],
          ["Arrived", formatTime(message.time)],
          ["Client", message.client_id && mono(message.client_id)],
          ["Id", mono(message.index === undefined ? message.id : `${message.id}.${message.index}`)],
        ]),
        actions(
          button("Discard", { kind: "small danger", onClick: discard("Discard this dead letter?", `${path}/${id}`) }),
        ),
      ],
    });
  };

  if (!pages.items) return loadState(pages);
  if (pages.items.length === 0 && !pages.pager) {
    return card(
      {},
      emptyState(
        "No dead letters",
        "A message that the destination refuses waits here until you mend the cause and retry.",
      ),
    );
  }
  const tools = [
    button("Discard all", { kind: "quiet small danger", onClick: discard("Discard all dead letters?", path) }),
    button("Retry all", { kind: "small primary", "aria-busy": status.retrying, onClick: retry }),
  ];
  return card(
    { title: countOf(status.dead_letters, "dead letter"), flush: true, tools },
    h.div({ class: "message-list" }, pages.items.map(letter)),
    pages.pager,
  );
});
