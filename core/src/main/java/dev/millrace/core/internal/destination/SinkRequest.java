package dev.millrace.core.internal.destination;

/**
 * Which of an integration's pipelines wants to forward.
 *
 * @param liveCursorId that of the integration's live flow, and so the same in its replays and retries
 * @param cursorId the same, or that of its replay or retry
 * @param fromLog whether entries come from this node's log in its order, so that their ids tell a resend
 */
public record SinkRequest(String liveCursorId, String cursorId, boolean fromLog, TargetRequest target) {
    public HostNode node() {
        return target.node();
    }
}
