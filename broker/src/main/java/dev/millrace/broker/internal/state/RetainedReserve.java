package dev.millrace.broker.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.core.internal.Recent;
import dev.millrace.core.internal.message.Client;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Shares out the last eighth of the room for retained messages, so that a device that retains without end is refused
 * while the others are not. Each may take only a part of what is left: a client id a small one, and a login as much
 * again as it leaves, which holds a device that keeps changing its id.
 *
 * <p>Amounts are fractions of the whole room. Counting only here spares the index an owner for each topic.
 */
final class RetainedReserve {
    private static final double START = 7.0 / 8;
    private static final double PART_FOR_A_CLIENT = 1.0 / 16;

    /** One that keeps asking is never the one to be forgotten. */
    private static final int MAX_REMEMBERED = 4096;

    private final Map<String, Double> byClient = Recent.map(MAX_REMEMBERED);
    private final Map<String, Double> byLogin = Recent.map(MAX_REMEMBERED);

    /** Whether a publisher may take the room from one fullness to another. */
    boolean allows(EncodedClient publisher, double before, double after) {
        double more = inReserve(after) - inReserve(before);
        if (more <= 0) {
            return true;
        }
        Client client = publisher.client();
        double ofClient = byClient.getOrDefault(key(client.id()), 0.0);
        double ofLogin = byLogin.getOrDefault(key(client.username()), 0.0);
        return ofClient <= (1 - after) * PART_FOR_A_CLIENT && ofLogin + more <= 1 - after;
    }

    /** A publisher has filled or freed some of the room. */
    void charge(EncodedClient publisher, double before, double after) {
        if (after > START) {
            Client client = publisher.client();
            double more = inReserve(after) - inReserve(before);
            add(byClient, key(client.id()), more);
            add(byLogin, key(client.username()), more);
        } else if (isInUse()) {
            byClient.clear();
            byLogin.clear();
        }
    }

    boolean isInUse() {
        return !byClient.isEmpty() || !byLogin.isEmpty();
    }

    private static double inReserve(double fullness) {
        return Math.max(0, fullness - START);
    }

    private static void add(Map<String, Double> taken, String key, double more) {
        taken.compute(key, (unused, had) -> {
            double sum = (had == null ? 0 : had) + more;
            return sum > 0 ? sum : null;
        });
    }

    /** A name can be 64 KiB long. */
    private static String key(@Nullable String name) {
        if (name == null) {
            return "";
        }
        return name.length() <= 64
                ? name
                : UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
    }
}
