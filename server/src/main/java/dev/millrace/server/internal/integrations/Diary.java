package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.pipeline.PipelineEvent;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.store.ControlStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One integration's own events: the latest in the control store, and a line for each in the node's log. */
final class Diary {
    static final int MAX_EVENTS = 1000;
    private static final Logger LOG = LoggerFactory.getLogger(Diary.class);
    private static final int MAX_MESSAGE_LENGTH = 4000;
    private static final Set<String> TROUBLE = Set.of("failed", "paused", "rejected", "notice", SecondNodeWatch.EVENT);
    /** Bad rows can come with every batch, and would crowd all else out of the node's log. */
    private static final Duration BETWEEN_REJECTIONS = Duration.ofSeconds(10);

    private final ControlStore store;
    private final String id;
    private final String name;
    private final InstantSource clock;
    private Instant quietUntil = Instant.MIN;

    /** The code is the destination's own, such as a SQLState. */
    record Item(
            long id,
            Instant time,
            String type,
            String message,
            @Nullable String code) {}

    Diary(ControlStore store, String id, String name, InstantSource clock) {
        this.store = store;
        this.id = id;
        this.name = name;
        this.clock = clock;
    }

    void add(PipelineEvent event) {
        add(Units.show(event.type()), event.message(), event.code());
    }

    void add(String type, String message) {
        add(type, message, null);
    }

    /** Never throws: that an event cannot be kept must not undo what it tells of. */
    void add(String type, String message, @Nullable String code) {
        String text = shortened(message);
        log(type, code == null ? text : text + " (" + code + ")");
        try {
            store.transaction(() -> {
                store.update(
                        "INSERT INTO integration_events VALUES (NULL, ?, ?, ?, ?, ?)",
                        id,
                        clock.millis(),
                        type,
                        text,
                        code);
                store.update("""
                        DELETE FROM integration_events WHERE integration = ?1 AND sequence <= (
                            SELECT sequence FROM integration_events WHERE integration = ?1
                            ORDER BY sequence DESC LIMIT 1 OFFSET ?2)""", id, MAX_EVENTS);
            });
        } catch (MillraceException e) {
            LOG.debug("An event of integration {} was not kept", name, e);
        }
    }

    /** A database may quote a whole payload in its error. */
    static String shortened(String message) {
        return Printable.cut(message, MAX_MESSAGE_LENGTH);
    }

    private synchronized void log(String type, String text) {
        if (type.equals("gap")) {
            return; // The feed has logged it.
        }
        if (type.equals("rejected")) {
            if (clock.instant().isBefore(quietUntil)) {
                return;
            }
            quietUntil = clock.instant().plus(BETWEEN_REJECTIONS);
        }
        String line =
                "Integration " + name + " " + (text.startsWith(type) ? text : type.replace('_', ' ') + ": " + text);
        if (TROUBLE.contains(type)) {
            LOG.warn("{}", line);
        } else if (type.equals("resumed") || !IntegrationRules.RESERVED.contains(name)) {
            LOG.info("{}", line);
        } else {
            LOG.debug("{}", line);
        }
    }

    /** Newest first. */
    List<Item> list(long below, int limit) {
        return store.query(
                "SELECT * FROM integration_events WHERE integration = ? AND sequence < ? ORDER BY sequence DESC LIMIT ?",
                row -> new Item(
                        row.getLong("sequence"),
                        Instant.ofEpochMilli(row.getLong("time")),
                        row.getString("type"),
                        row.getString("message"),
                        row.getString("code")),
                id,
                below,
                limit);
    }
}
