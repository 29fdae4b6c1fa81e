package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.POJONode;

/**
 * Python's {@code datetime}.
 *
 * @param offset null if it has no time zone
 */
public record Moment(LocalDateTime local, @Nullable ZoneOffset offset) {
    private static final String REST = "(?:[.,](\\d+))?)? ?([Zz]|[+-]\\d\\d(?::?\\d\\d)?)?)?";
    private static final List<Pattern> FORMS = List.of(
            Pattern.compile("(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:[Tt ](\\d\\d?):(\\d\\d?)(?::(\\d\\d?)" + REST),
            Pattern.compile("(\\d{4})(\\d\\d)(\\d\\d)(?:[Tt ](\\d\\d)(\\d\\d)(?:(\\d\\d)" + REST));
    private static final Pattern DIRECTIVE = Pattern.compile("%(-?)(.)");

    public Moment {
        if (local.getYear() < 1 || local.getYear() > 9999) {
            throw new DateTimeException("the year " + local.getYear() + " is out of range");
        }
    }

    static Moment of(Instant instant) {
        return new Moment(LocalDateTime.ofInstant(instant, ZoneOffset.UTC), ZoneOffset.UTC);
    }

    /** Null if the text is no ISO 8601 date or time. */
    public static @Nullable Moment parse(String text) {
        for (Pattern form : FORMS) {
            Matcher found = form.matcher(text);
            if (found.matches()) {
                int[] parts = IntStream.rangeClosed(1, 6)
                        .map(i -> Integer.parseInt(Objects.requireNonNullElse(found.group(i), "0")))
                        .toArray();
                String micros = (Objects.requireNonNullElse(found.group(7), "") + "000000").substring(0, 6);
                String zone = found.group(8);
                try {
                    return new Moment(
                            LocalDateTime.of(
                                    parts[0],
                                    parts[1],
                                    parts[2],
                                    parts[3],
                                    parts[4],
                                    parts[5],
                                    Integer.parseInt(micros) * 1000),
                            zone == null ? null : ZoneOffset.of(zone.toUpperCase(Locale.ROOT)));
                } catch (DateTimeException noSuchTime) {
                    return null;
                }
            }
        }
        return null;
    }

    static @Nullable Moment in(JsonNode value) {
        return value instanceof POJONode node && node.getPojo() instanceof Moment moment ? moment : null;
    }

    JsonNode node() {
        return new POJONode(this);
    }

    /** Throws {@link TemplateException} if it has no zone: Home Assistant would take its own, which no config gives. */
    public Instant instant() {
        if (offset == null) {
            throw new TemplateException("the time " + iso(' ') + " has no time zone");
        }
        return local.toInstant(offset);
    }

    /** To the second and in UTC, as Home Assistant shows a time as a state. */
    public String asState() {
        return of(instant().truncatedTo(ChronoUnit.SECONDS)).iso('T');
    }

    Duration since(Moment earlier) {
        return offset == null && earlier.offset == null
                ? Duration.between(earlier.local, local)
                : Duration.between(earlier.instant(), instant());
    }

    String iso(char separator) {
        return format("%Y-%m-%d")
                + separator
                + format(local.get(ChronoField.MICRO_OF_SECOND) == 0 ? "%T" : "%T.%f")
                + pattern("xxx");
    }

    JsonNode attribute(String name) {
        return switch (name) {
            case "year" -> LongNode.valueOf(local.getYear());
            case "month" -> LongNode.valueOf(local.getMonthValue());
            case "day" -> LongNode.valueOf(local.getDayOfMonth());
            case "hour" -> LongNode.valueOf(local.getHour());
            case "minute" -> LongNode.valueOf(local.getMinute());
            case "second" -> LongNode.valueOf(local.getSecond());
            case "microsecond" -> LongNode.valueOf(local.getNano() / 1000);
            default -> throw new TemplateException("a time's " + quote(name) + " is not supported");
        };
    }

    /** Python's {@code strftime}. */
    String format(String format) {
        return DIRECTIVE.matcher(format).replaceAll(found -> {
            String field = switch (found.group(2)) {
                case "%" -> "%";
                case "z" -> pattern("xx");
                case "Z" -> offset == null ? "" : "UTC" + (offset.equals(ZoneOffset.UTC) ? "" : offset);
                case "w" -> Integer.toString(local.getDayOfWeek().getValue() % 7);
                case "s" -> Long.toString(instant().getEpochSecond());
                default -> pattern(letters(found.group(2)));
            };
            return found.group(1).isEmpty() ? field : field.replaceFirst("^0+(?=\\d)", "");
        });
    }

    private String pattern(String letters) {
        DateTimeFormatter formatter = DateTimeFormatter.ofPattern(letters, Locale.US);
        return offset != null
                ? formatter.format(local.atOffset(offset))
                : letters.startsWith("x") ? "" : formatter.format(local);
    }

    private static String letters(String directive) {
        return switch (directive) {
            case "Y" -> "uuuu";
            case "y" -> "uu";
            case "m" -> "MM";
            case "d" -> "dd";
            case "j" -> "DDD";
            case "H" -> "HH";
            case "I" -> "hh";
            case "M" -> "mm";
            case "S" -> "ss";
            case "f" -> "SSSSSS";
            case "p" -> "a";
            case "a" -> "EEE";
            case "A" -> "EEEE";
            case "b" -> "MMM";
            case "B" -> "MMMM";
            case "F" -> "uuuu-MM-dd";
            case "T", "X" -> "HH:mm:ss";
            case "R" -> "HH:mm";
            default -> throw new TemplateException("the time format " + quote("%" + directive) + " is not supported");
        };
    }

    /** Python's {@code strptime}; null if the text does not fit the format. */
    static @Nullable Moment parse(String text, String format) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        for (int i = 0; i < format.length(); i++) {
            if (format.charAt(i) != '%' || ++i == format.length()) {
                builder.appendLiteral(format.charAt(Math.min(i, format.length() - 1)));
                continue;
            }
            boolean adjoins = format.startsWith("%", i + 1);
            switch (format.charAt(i)) {
                case '%' -> builder.appendLiteral('%');
                case 'Y' -> builder.appendValue(ChronoField.YEAR, 4);
                case 'y' -> builder.appendValueReduced(ChronoField.YEAR, 2, 2, 1969);
                case 'f' -> builder.appendFraction(ChronoField.NANO_OF_SECOND, 1, 6, false);
                case 'z' -> builder.appendPattern("[XXX][XX]");
                case 'm', 'd', 'H', 'I', 'M', 'S' ->
                    builder.appendPattern(letters(format.substring(i, i + 1)).substring(adjoins ? 0 : 1));
                default -> builder.appendPattern(letters(format.substring(i, i + 1)));
            }
        }
        try {
            return resolved(
                    builder.toFormatter(Locale.US)
                            .withResolverStyle(ResolverStyle.STRICT)
                            .parse(text),
                    format);
        } catch (DateTimeException doesNotFit) {
            return null;
        }
    }

    private static @Nullable Moment resolved(TemporalAccessor parsed, String format) {
        ZoneOffset offset = parsed.query(TemporalQueries.offset());
        if (offset == null && format.contains("%z")) {
            return null;
        }
        LocalDateTime local = LocalDateTime.of(1900, 1, 1, 0, 0);
        for (ChronoField field : List.of(
                ChronoField.YEAR,
                ChronoField.MONTH_OF_YEAR,
                ChronoField.DAY_OF_MONTH,
                ChronoField.HOUR_OF_AMPM,
                ChronoField.HOUR_OF_DAY,
                ChronoField.MINUTE_OF_HOUR,
                ChronoField.SECOND_OF_MINUTE,
                ChronoField.NANO_OF_SECOND)) {
            local = parsed.isSupported(field) ? local.with(field, parsed.getLong(field)) : local;
        }
        return new Moment(local, offset);
    }
}
