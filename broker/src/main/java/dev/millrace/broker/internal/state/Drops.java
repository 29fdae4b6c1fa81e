package dev.millrace.broker.internal.state;

import static dev.millrace.core.internal.Printable.quote;

import java.util.EnumMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts dropped messages, and logs them in sums, because they come in floods. */
public final class Drops {
    private static final Logger LOG = LoggerFactory.getLogger(Drops.class);

    private final Map<Drop, Tally> tallies = new EnumMap<>(Drop.class);

    private static final class Tally {
        long total;
        long reported;
        String latest = "";
    }

    /** {@code where} is the client, shared subscription or topic concerned. */
    /** A message is outside a subscriber's rules. For a login that filters, that is routine and no loss. */
    public void countWithheld(MqttSession subscriber) {
        if (!subscriber.permissions().filters()) {
            count(Drop.NOT_AUTHORIZED, 1, subscriber.clientId());
        }
    }

    public void count(Drop reason, long messages, String where) {
        Tally tally = tallies.computeIfAbsent(reason, unused -> new Tally());
        tally.total += messages;
        tally.latest = where;
    }

    public Map<Drop, Long> totals() {
        Map<Drop, Long> totals = new EnumMap<>(Drop.class);
        for (Drop reason : Drop.values()) {
            Tally tally = tallies.get(reason);
            totals.put(reason, tally == null ? 0 : tally.total);
        }
        return totals;
    }

    /** Logs what was dropped since the last call. */
    public void report() {
        tallies.forEach((reason, tally) -> {
            if (tally.total > tally.reported) {
                long count = tally.total - tally.reported;
                LOG.warn("{} messages {}. The latest concerned {}.", count, reason.explanation(), quote(tally.latest));
                tally.reported = tally.total;
            }
        });
    }

    /** A replay drops again what an earlier run has already reported. */
    void forget() {
        tallies.clear();
    }
}
