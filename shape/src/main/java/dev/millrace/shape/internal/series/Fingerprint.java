package dev.millrace.shape.internal.series;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.Sha256;
import dev.millrace.core.internal.record.LeafVisitor;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.value.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What {@code on_change} compares of a record, in a size that its payload does not decide.
 *
 * @param rest a digest of its fields' names, and of all their values but the numbers
 * @param numbers in the order of their names' digests. One that was sent as text starts with a quote
 */
record Fingerprint(long rest, List<String> numbers) {
    /** Any further ones go to the digest, and so have no deadband. */
    private static final int MAX_NUMBERS = 500;

    private static final int MAX_DIGITS = 40;
    private static final int MAX_SCALE = 400;
    private static final Pattern QUOTED_NUMBER = Pattern.compile("[+-]?\\d{1,20}(?:\\.\\d{1,20})?");
    private static final String QUOTE = "'";

    /** Leaves out the fields at or below these paths. It throws {@code BadEntryException} if the content is broken. */
    static Fingerprint of(Payload content, List<List<String>> ignored) {
        Reading reading = new Reading(ignored);
        content.walk(reading);
        return new Fingerprint(reading.rest, List.copyOf(reading.numbers.values()));
    }

    static Fingerprint parse(String text) {
        List<String> words = List.of(text.split(" ", -1));
        return new Fingerprint(Long.parseUnsignedLong(words.get(0), 16), words.subList(1, words.size()));
    }

    String stored() {
        return Long.toHexString(rest) + (numbers.isEmpty() ? "" : " " + String.join(" ", numbers));
    }

    boolean differsFrom(Fingerprint other, BigDecimal deadband) {
        if (rest != other.rest || numbers.size() != other.numbers.size()) {
            return true;
        }
        for (int i = 0; i < numbers.size(); i++) {
            if (differ(numbers.get(i), other.numbers.get(i), deadband)) {
                return true;
            }
        }
        return false;
    }

    /** Without a deadband, two texts are equal only as texts, as they are in an expression. */
    private static boolean differ(String one, String other, BigDecimal deadband) {
        if (one.equals(other)) {
            return false;
        }
        if (deadband.signum() == 0 && one.startsWith(QUOTE) && other.startsWith(QUOTE)) {
            return true;
        }
        return valueOf(one).subtract(valueOf(other)).abs().compareTo(deadband) > 0;
    }

    private static BigDecimal valueOf(String number) {
        return new BigDecimal(number.startsWith(QUOTE) ? number.substring(1) : number);
    }

    /** It adds up a digest of each leaf, so that the order of an object's members does not matter. */
    private static final class Reading implements LeafVisitor {
        private final List<List<String>> ignored;
        private final List<String> path = new ArrayList<>();
        private final Deque<Long> parents = new ArrayDeque<>();
        final SortedMap<Long, String> numbers = new TreeMap<>();
        long rest;

        Reading(List<List<String>> ignored) {
            this.ignored = ignored;
        }

        @Override
        public void start() {
            numbers.clear();
            rest = 0;
        }

        @Override
        public void row(int index) {
            path.clear();
            parents.clear();
            parents.push((long) index);
        }

        @Override
        public void enter(String key) {
            path.add(key);
            parents.push(digest(parents.getFirst(), key));
        }

        @Override
        public void leave() {
            path.remove(path.size() - 1);
            parents.pop();
        }

        @Override
        public void leaf(String key, @Nullable Object value, String sent) {
            if (value == null || isIgnored(key)) {
                return;
            }
            long name = digest(parents.getFirst(), key);
            String number = numbers.size() < MAX_NUMBERS ? numberIn(value) : null;
            if (number != null && numbers.putIfAbsent(name, number) == null) {
                rest += name;
            } else {
                rest += digest(value instanceof String ? name + 1 : name + 2, sent);
            }
        }

        private boolean isIgnored(String key) {
            path.add(key);
            boolean found = false;
            for (List<String> start : ignored) {
                found |= start.size() <= path.size()
                        && path.subList(0, start.size()).equals(start);
            }
            path.remove(path.size() - 1);
            return found;
        }

        private static @Nullable String numberIn(Object value) {
            if (value instanceof String text) {
                return QUOTED_NUMBER.matcher(text).matches() ? QUOTE + text : null;
            }
            BigDecimal exact = Values.exact(value);
            return exact == null || exact.precision() > MAX_DIGITS || Math.abs((long) exact.scale()) > MAX_SCALE
                    ? null
                    : exact.toString();
        }

        private static long digest(long within, String text) {
            long ofText = ByteBuffer.wrap(Sha256.of(text.getBytes(UTF_8))).getLong();
            byte[] both = ByteBuffer.allocate(2 * Long.BYTES)
                    .putLong(within)
                    .putLong(ofText)
                    .array();
            return ByteBuffer.wrap(Sha256.of(both)).getLong();
        }
    }
}
