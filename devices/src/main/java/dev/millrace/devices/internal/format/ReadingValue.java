package dev.millrace.devices.internal.format;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.value.Values;
import java.math.BigInteger;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A reading's {@code value} and {@code text}, at least one of which is set. The factories return null for no reading. */
public record ReadingValue(
        @Nullable Double number, @Nullable String text) {
    public static final int MAX_CHARACTERS = 4096;

    private static final ReadingValue ON = new ReadingValue(1.0, "on");
    private static final ReadingValue OFF = new ReadingValue(0.0, "off");
    private static final int EXACT_BITS = 53;
    private static final Pattern INTEGER = Pattern.compile("[+-]?\\d+");

    public static ReadingValue of(boolean on) {
        return on ? ON : OFF;
    }

    public static @Nullable ReadingValue of(double number) {
        return Double.isFinite(number) ? new ReadingValue(number, null) : null;
    }

    /** An integer that a double may round keeps its digits as text. */
    public static @Nullable ReadingValue of(BigInteger integer) {
        double number = integer.doubleValue();
        return integer.bitLength() > EXACT_BITS && Double.isFinite(number)
                ? new ReadingValue(number, integer.toString())
                : of(number);
    }

    /** Objects and arrays are no reading. */
    public static @Nullable ReadingValue of(JsonNode node) {
        return switch (node.getNodeType()) {
            case NUMBER ->
                node.isIntegralNumber() && !node.isInt()
                        ? of(node.bigIntegerValue())
                        : of(node.numberValue().doubleValue());
            case BOOLEAN -> of(node.booleanValue());
            case STRING -> parse(node.stringValue());
            default -> null;
        };
    }

    /** For JSON whose sender quotes only what is text. */
    public static @Nullable ReadingValue typed(JsonNode node) {
        return node.isString() ? ofText(node.stringValue()) : of(node);
    }

    /** What its format declares to be text stays as it was sent, even {@code 007} or {@code ON}. Empty is no reading. */
    public static @Nullable ReadingValue ofText(String sent) {
        return sent.isEmpty() ? null : new ReadingValue(null, Storable.text(bounded(sent)));
    }

    /** For text whose type nothing declares: a number or on and off where it can be one. */
    public static @Nullable ReadingValue parse(String sent) {
        String text = bounded(sent).strip();
        Double number = Values.reading(text);
        if (number != null) {
            boolean rounded =
                    Math.abs(number) >= 0x1p53 && INTEGER.matcher(text).matches();
            return new ReadingValue(number, rounded ? text : null);
        }
        if (isAbsent(text)) {
            return null;
        }
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "on", "true" -> ON;
            case "off", "false" -> OFF;
            default -> new ReadingValue(null, Storable.text(text));
        };
    }

    private static String bounded(String sent) {
        if (sent.length() > MAX_CHARACTERS) {
            throw new BadEntryException("a value is longer than " + MAX_CHARACTERS + " characters");
        }
        return sent;
    }

    /** Whether this is how a device says that it has no value. */
    public static boolean isAbsent(String text) {
        return text.length() <= "unavailable".length()
                && switch (text.toLowerCase(Locale.ROOT)) {
                    case "", "nan", "-nan", "inf", "-inf", "infinity", "-infinity" -> true;
                    case "none", "null", "unknown", "unavailable" -> true;
                    default -> false;
                };
    }
}
