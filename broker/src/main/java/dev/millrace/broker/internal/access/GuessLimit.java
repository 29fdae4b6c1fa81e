package dev.millrace.broker.internal.access;

import dev.millrace.core.internal.Recent;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Rations the checks of a name at an address, once that pair has failed five times. Holding back refusals does not do
 * that, since a guesser need not wait for them.
 */
final class GuessLimit {
    static final int FREE_FAILURES = 5;
    static final long TURN_MILLIS = 4_000;

    /** A guesser who pauses this long has had fewer checks than one who takes every turn. */
    static final long LIFTED_AFTER_MILLIS = 60_000;

    private static final long FORGOTTEN_AFTER_MILLIS = LoginFailures.FORGOTTEN_AFTER.toMillis();
    private static final int MAX_PAIRS = 20_000;
    private static final int REMEMBERED_WRONG = 4;

    enum Turn {
        NOW,
        /** The attempt is kept for the next turn, when {@link #due} gives it back. */
        LATER,
        /** Another attempt has the next turn. */
        NONE,
        /** It has failed before, and needs no turn to fail again. */
        REPEATED
    }

    private static final class Failures {
        /** So that one device with an outdated password does not use up the turns of those that share its login. */
        final Deque<Long> wrong = new ArrayDeque<>(REMEMBERED_WRONG);

        int count;
        long lastSeen;
        long lastCounted;
        long nextTurn;
    }

    private record Held(LoginAttempt attempt, long until) {}

    private final InstantSource clock;
    private final Map<String, Failures> byPair = Recent.map(MAX_PAIRS);
    private final Queue<Held> held = new PriorityQueue<>(Comparator.comparingLong(Held::until));

    GuessLimit(InstantSource clock) {
        this.clock = clock;
    }

    synchronized Turn ask(String pair, LoginAttempt attempt) {
        long now = clock.millis();
        Failures failures = failuresOf(pair, now);
        if (failures == null || failures.count < FREE_FAILURES) {
            return Turn.NOW;
        }
        if (failures.wrong.contains(fingerprint(attempt))) {
            failures.lastSeen = now;
            return Turn.REPEATED;
        }
        if (Math.abs(now - failures.lastCounted) >= LIFTED_AFTER_MILLIS) {
            return Turn.NOW;
        }
        long turn = Math.max(now, failures.nextTurn);
        if (turn - now > TURN_MILLIS || held.size() == MAX_PAIRS) {
            return Turn.NONE;
        }
        failures.nextTurn = turn + TURN_MILLIS;
        if (turn == now) {
            return Turn.NOW;
        }
        held.add(new Held(attempt, turn));
        return Turn.LATER;
    }

    synchronized void failed(String pair, LoginAttempt attempt) {
        long now = clock.millis();
        Failures failures = failuresOf(pair, now);
        if (failures == null) {
            failures = new Failures();
            byPair.put(pair, failures);
        }
        if (failures.count < FREE_FAILURES || Math.abs(now - failures.lastCounted) >= LIFTED_AFTER_MILLIS) {
            failures.nextTurn = now + TURN_MILLIS;
        }
        failures.count = Math.min(failures.count + 1, FREE_FAILURES);
        failures.lastSeen = now;
        failures.lastCounted = now;
        failures.wrong.remove(fingerprint(attempt));
        failures.wrong.addFirst(fingerprint(attempt));
        if (failures.wrong.size() > REMEMBERED_WRONG) {
            failures.wrong.removeLast();
        }
    }

    synchronized boolean holdsAny() {
        return !held.isEmpty();
    }

    /** An attempt whose turn has come. One that seems far off was held before the clock was set back. */
    synchronized @Nullable LoginAttempt due() {
        Held first = held.peek();
        long left = first == null ? TURN_MILLIS : first.until() - clock.millis();
        return left <= 0 || left > 2 * TURN_MILLIS ? held.remove().attempt() : null;
    }

    private @Nullable Failures failuresOf(String pair, long now) {
        Failures failures = byPair.get(pair);
        return failures == null || Math.abs(now - failures.lastSeen) > FORGOTTEN_AFTER_MILLIS ? null : failures;
    }

    private static long fingerprint(LoginAttempt attempt) {
        return ByteBuffer.wrap(attempt.digest()).getLong();
    }
}
