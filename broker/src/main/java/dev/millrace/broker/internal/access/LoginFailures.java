package dev.millrace.broker.internal.access;

import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.Map;

/** Counts wrong passwords by address, to say how long the next refusal is held back. */
final class LoginFailures {
    static final int FREE_FAILURES = 5;
    static final int MAX_ADDRESSES = 10_000;
    static final Duration FORGOTTEN_AFTER = Duration.ofMinutes(10);

    /** One second doubles to four, which is still less than clients wait for an answer. */
    private static final int MAX_DOUBLINGS = 2;

    private final InstantSource clock;
    private final Map<InetAddress, Streak> streaks = new LinkedHashMap<>();

    private record Streak(long failures, Instant last) {}

    LoginFailures(InstantSource clock) {
        this.clock = clock;
    }

    /** Counts a failure, and returns the least time that its refusal should take. */
    synchronized Duration add(InetAddress from) {
        Instant now = clock.instant();
        Streak streak = streaks.remove(from);
        long earlier = streak == null || streak.last().plus(FORGOTTEN_AFTER).isBefore(now) ? 0 : streak.failures();
        streaks.put(from, new Streak(earlier + 1, now));
        if (streaks.size() > MAX_ADDRESSES) {
            streaks.remove(streaks.keySet().iterator().next());
        }
        return earlier < FREE_FAILURES
                ? Duration.ZERO
                : Duration.ofSeconds(1L << Math.min(earlier - FREE_FAILURES, MAX_DOUBLINGS));
    }
}
