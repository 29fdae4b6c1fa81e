package dev.millrace.broker.internal.access;

import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The passwords that wait for a slow check. Addresses take turns, and so do the names at one address: a flood from one
 * machine, or against one name behind a shared address, costs everyone else one check per round.
 */
final class CheckQueue {
    static final int MAX_WAITING = 16_384;
    static final int MAX_WAITING_PER_ADDRESS = 4_096;

    private final Map<InetAddress, Address> addresses = new LinkedHashMap<>();
    private int waiting;

    private static final class Address {
        final Map<String, Deque<LoginAttempt>> names = new LinkedHashMap<>();
        int waiting;
    }

    /** False if there is no room. */
    synchronized boolean add(LoginAttempt attempt) {
        if (waiting == MAX_WAITING) {
            return false;
        }
        Address address = addresses.computeIfAbsent(attempt.from(), from -> new Address());
        if (address.waiting == MAX_WAITING_PER_ADDRESS) {
            return false;
        }
        // Newest first within a name: its older attempts are those that a device has given up on, or guesses.
        address.names
                .computeIfAbsent(attempt.name(), name -> new ArrayDeque<>())
                .addFirst(attempt);
        address.waiting++;
        waiting++;
        return true;
    }

    synchronized @Nullable LoginAttempt poll() {
        if (waiting == 0) {
            return null;
        }
        LoginAttempt next = rotate(rotate(addresses).names).getFirst();
        remove(next);
        return next;
    }

    /** Moves the first entry to the end, and returns its value. */
    private static <K, V> V rotate(Map<K, V> turns) {
        Map.Entry<K, V> first = turns.entrySet().iterator().next();
        K key = first.getKey();
        V value = first.getValue();
        turns.remove(key);
        turns.put(key, value);
        return value;
    }

    synchronized void remove(LoginAttempt attempt) {
        Address address = addresses.get(attempt.from());
        if (address == null) {
            return;
        }
        Deque<LoginAttempt> attempts = address.names.get(attempt.name());
        if (attempts == null || !attempts.remove(attempt)) {
            return;
        }
        waiting--;
        address.waiting--;
        if (attempts.isEmpty()) {
            address.names.remove(attempt.name());
        }
        if (address.waiting == 0) {
            addresses.remove(attempt.from());
        }
    }

    /** The attempts that wait under the same name, from the same address. */
    synchronized List<LoginAttempt> beside(LoginAttempt attempt) {
        Address address = addresses.get(attempt.from());
        Deque<LoginAttempt> attempts = address == null ? null : address.names.get(attempt.name());
        return attempts == null ? List.of() : List.copyOf(attempts);
    }
}
