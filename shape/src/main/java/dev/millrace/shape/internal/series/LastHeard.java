package dev.millrace.shape.internal.series;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.record.SeriesSettings;
import dev.millrace.shape.internal.tree.Trees;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * What {@code silent_for} keeps of a series. Times are milliseconds since 1970.
 *
 * @param silentSince when it was reported silent, or {@link #NOT_SILENT}
 * @param sender a JSON array of its key, and of the topic, the type of event and the client's id that it last had
 */
record LastHeard(long time, long silentSince, String sender) {
    static final long NOT_SILENT = -1;

    static LastHeard of(String key, Entry entry, long time) {
        List<@Nullable Object> sender = new ArrayList<>(List.of(key));
        sender.add(entry instanceof Message message ? Storable.text(message.topic()) : null);
        sender.add(entry instanceof Event event ? event.type().name() : null);
        String client = entry.client().id();
        sender.add(client == null ? null : Storable.text(client));
        return new LastHeard(time, NOT_SILENT, Trees.json(sender));
    }

    static LastHeard parse(String text) {
        String[] parts = text.split(" ", 3);
        return new LastHeard(Long.parseLong(parts[0]), Long.parseLong(parts[1]), parts[2]);
    }

    String stored() {
        return time + " " + silentSince + " " + sender;
    }

    boolean isSilent() {
        return silentSince != NOT_SILENT;
    }

    LastHeard silentFrom(long moment) {
        return new LastHeard(time, moment, sender);
    }

    /** The entry of a {@link SilenceRecord} that says how it stands. */
    Entry report(String id, long moment, String node) {
        JsonNode parts = JsonMapper.shared().readTree(sender);
        String key = parts.get(0).asString();
        String json = key.substring(0, key.length() - 1) + ",\"" + SeriesSettings.SILENT + "\":" + isSilent() + ",\""
                + SeriesSettings.LAST_SEEN + "\":\"" + Instant.ofEpochMilli(time) + "\"}";
        Client client = new Client(parts.get(3).isNull() ? null : parts.get(3).asString(), null, null);
        String fullId = SilenceRecord.ID_PREFIX + id;
        return parts.get(1).isNull()
                ? new Event(
                        fullId,
                        moment,
                        node,
                        client,
                        Event.Type.valueOf(parts.get(2).asString()),
                        null,
                        null,
                        json)
                : new Message(
                        fullId,
                        moment,
                        node,
                        client,
                        parts.get(1).asString(),
                        json.getBytes(UTF_8),
                        1,
                        false,
                        MessageProperties.NONE,
                        null);
    }
}
