package dev.millrace.integrations.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.pipeline.PipelineEvent;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.integrations.internal.store.IntegrationCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.AddEvent;
import dev.millrace.integrations.internal.store.IntegrationStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One integration's own events: the latest in the control store, and a line for each in the node's log. */
public final class IntegrationEvents {
    private static final int MAX_EVENTS = 1000;
    private static final Logger LOG = LoggerFactory.getLogger(IntegrationEvents.class);
    private static final int MAX_MESSAGE_LENGTH = 4000;
    private static final Set<String> TROUBLE = Set.of("failed", "paused", "rejected", "notice", SecondNodeWatch.EVENT);
    /** Bad rows can come with every batch, and would crowd all else out of the node's log. */
    private static final Duration BETWEEN_REJECTIONS = Duration.ofSeconds(10);

    private final IntegrationStore store;
    private final String id;
    private volatile String name;
    private final boolean builtIn;
    private final InstantSource clock;
    private Instant quietUntil = Instant.MIN;

    IntegrationEvents(String id, IntegrationPlan plan, IntegrationContext node) {
        this.store = node.store();
        this.id = id;
        this.name = plan.name();
        this.builtIn = plan.isBuiltIn();
        this.clock = node.clock();
    }

    void renameTo(String now) {
        name = now;
    }

    void add(PipelineEvent event) {
        add(Units.show(event.type()), event.message(), event.code());
    }

    public void add(String type, String message) {
        add(type, message, null);
    }

    /** Never throws: that an event cannot be kept must not undo what it tells of. */
    void add(String type, String message, @Nullable String code) {
        try {
            store.apply(announce(type, message, code));
        } catch (MillraceException e) {
            LOG.debug("An event of integration {} was not kept", name, e);
        }
    }

    /** Logs the event, and leaves it to the caller to keep it together with what it tells of. */
    public IntegrationCommand announce(String type, String message, @Nullable String code) {
        String text = shortened(message);
        log(type, code == null ? text : text + " (" + code + ")");
        return new AddEvent(id, clock.millis(), type, text, code, MAX_EVENTS);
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
        } else if (type.equals("resumed") || !builtIn) {
            LOG.info("{}", line);
        } else {
            LOG.debug("{}", line);
        }
    }
}
