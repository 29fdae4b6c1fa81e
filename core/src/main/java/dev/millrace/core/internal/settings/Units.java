package dev.millrace.core.internal.settings;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations, sizes, addresses and the like, as people write them. An error reads on from the field's name. */
public final class Units {
    public static final Duration CENTURY = Duration.ofDays(36_500);

    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?) *([a-z]*) *");
    private static final Pattern ADDRESS = Pattern.compile("(\\[[^]]+]|[^:\\s]*):(\\d{1,5})");
    private static final Map<String, Long> MILLISECONDS = Map.of(
            "ms",
            1L,
            "s",
            1000L,
            "m",
            60_000L,
            "h",
            3_600_000L,
            "d",
            86_400_000L,
            "w",
            7 * 86_400_000L,
            "y",
            365 * 86_400_000L);
    private static final Map<String, Long> BYTES = Map.of(
            "", 1L,
            "b", 1L,
            "kb", 1000L,
            "mb", 1_000_000L,
            "gb", 1_000_000_000L,
            "tb", 1_000_000_000_000L,
            "kib", 1L << 10,
            "mib", 1L << 20,
            "gib", 1L << 30,
            "tib", 1L << 40);

    private Units() {}

    public static boolean bool(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> throw expected("true or false", text);
        };
    }

    public static int integer(String text, int min, int max) {
        try {
            int value = new BigDecimal(text.replace("_", "")).intValueExact();
            // 1.000 is a thousand to half the world.
            if (value >= min && value <= max && !text.matches(".*\\.\\d{3}")) {
                return value;
            }
        } catch (NumberFormatException | ArithmeticException e) {
            throw expected("a whole number from " + min + " to " + max, text);
        }
        throw expected("a whole number from " + min + " to " + max, text);
    }

    public static Duration duration(String text, Duration min, Duration max) {
        return (text.equals("0") ? Optional.of(0L) : sum(text, MILLISECONDS))
                .map(Duration::ofMillis)
                .filter(value -> value.compareTo(min) >= 0 && value.compareTo(max) <= 0)
                .orElseThrow(() -> expected(
                        "a duration from " + show(min) + " to " + show(max) + ", in ms, s, m, h, d, w or y", text));
    }

    public static long size(String text, long min, long max) {
        return sum(text, BYTES)
                .filter(value -> value >= min
                        && value <= max
                        && AMOUNT.matcher(lower(text)).matches())
                .orElseThrow(() -> expected("a size from " + showSize(min) + " to " + showSize(max), text));
    }

    /** Adds up the parts of, say, {@code 1h30m}. */
    private static Optional<Long> sum(String text, Map<String, Long> units) {
        BigDecimal total = BigDecimal.ZERO;
        Matcher part = AMOUNT.matcher(lower(text));
        for (int at = 0; at < text.length(); at = part.end()) {
            Long unit = part.region(at, text.length()).lookingAt() ? units.get(part.group(2)) : null;
            if (unit == null) {
                return Optional.empty();
            }
            total = total.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit)));
        }
        return Optional.of(total.min(BigDecimal.valueOf(Long.MAX_VALUE)).longValue());
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    /** ISO 8601 with a zone, or milliseconds since 1970 as in {@code ${ts}}. */
    public static Instant time(String text) {
        try {
            return text.matches("\\d{1,15}")
                    ? Instant.ofEpochMilli(Long.parseLong(text))
                    : OffsetDateTime.parse(text.replace(' ', 'T')).toInstant();
        } catch (DateTimeParseException e) {
            throw expected("a time with a zone, such as 2026-01-31T08:00:00Z", text);
        }
    }

    /** With no host, the address stands for every interface. */
    public static InetSocketAddress address(String text) {
        Matcher parts = ADDRESS.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
            throw expected("a host and port such as 127.0.0.1:1883, [::1]:1883 or \":1883\"", text);
        }
        int port = Integer.parseInt(parts.group(2));
        InetSocketAddress address =
                parts.group(1).isEmpty() ? new InetSocketAddress(port) : new InetSocketAddress(parts.group(1), port);
        if (address.isUnresolved()) {
            throw new InvalidInputException("names the host " + quote(parts.group(1)) + ", which has no address");
        }
        return address;
    }

    public static String show(InetSocketAddress address) {
        String host = address.getAddress().isAnyLocalAddress() ? "0.0.0.0" : address.getHostString();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    /** A constant as users write it. */
    public static String show(Enum<?> constant) {
        return lower(constant.name());
    }

    /** In the largest unit that keeps it whole. */
    public static String show(Duration duration) {
        return duration.isZero() ? "0s" : show(duration.toMillis(), List.of("d", "h", "m", "s", "ms"), MILLISECONDS);
    }

    public static String showSize(long bytes) {
        return bytes == 0 ? "0B" : show(bytes, List.of("TiB", "GiB", "MiB", "KiB", "B"), BYTES);
    }

    private static String show(long amount, List<String> largestFirst, Map<String, Long> units) {
        for (String name : largestFirst) {
            long unit = units.getOrDefault(lower(name), 1L);
            if (amount % unit == 0) {
                return amount / unit + name;
            }
        }
        throw new AssertionError("The last unit is 1");
    }

    public static InvalidInputException expected(String what, String text) {
        return new InvalidInputException("must be " + what + ", not " + quote(text));
    }
}
