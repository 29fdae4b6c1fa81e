package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;
import static dev.millrace.devices.internal.jinja.Python.defined;
import static dev.millrace.devices.internal.jinja.Python.number;
import static dev.millrace.devices.internal.jinja.Python.text;
import static dev.millrace.devices.internal.jinja.Python.whole;

import dev.millrace.devices.internal.jinja.Filters.Filter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.POJONode;

/** Times and durations. Local time is UTC, since nothing says where Home Assistant would be. */
final class TimeFilters {
    private static final double MAX_SECONDS = 1e12;
    private static final double[] SECONDS_OF_UNIT = {86_400, 1, 1e-6, 1e-3, 60, 3600, 604_800};
    private static final List<ChronoField> REPLACEABLE = List.of(
            ChronoField.HOUR_OF_DAY,
            ChronoField.MINUTE_OF_HOUR,
            ChronoField.SECOND_OF_MINUTE,
            ChronoField.MICRO_OF_SECOND);

    static final Filter TIMEDELTA = new Filter(
            (none, with) -> timedelta(with),
            "days",
            "seconds",
            "microseconds",
            "milliseconds",
            "minutes",
            "hours",
            "weeks");

    private static final Filter AS_LOCAL =
            new Filter((value, with) -> Moment.of(moment(value).instant()).node());
    private static final Filter ISO =
            new Filter((value, with) -> fromEpoch(value, with[0], time -> time.iso('T')), "default");

    static final Map<String, Filter> FUNCTIONS = Map.of(
            "as_datetime", new Filter(TimeFilters::asDatetime, "default"),
            "as_timestamp", new Filter(TimeFilters::asTimestamp, "default"),
            "as_local", AS_LOCAL,
            "strptime", new Filter(TimeFilters::strptime, "fmt", "default"));

    static final Map<String, Filter> FILTERS = Map.of(
            "timestamp_utc", ISO,
            "timestamp_local", ISO,
            "timestamp_custom", new Filter(TimeFilters::custom, "date_format", "local", "default"));

    static final Map<String, Filter> METHODS = Map.of(
            "strftime", new Filter((value, with) -> Python.of(moment(value).format(text(with[0]))), "format"),
            "isoformat", new Filter((value, with) -> Python.of(moment(value).iso('T'))),
            "timestamp", new Filter((value, with) -> seconds(moment(value))),
            "astimezone", AS_LOCAL,
            "date", new Filter((value, with) -> Python.of(moment(value).format("%F"))),
            "weekday",
                    new Filter((value, with) -> LongNode.valueOf(
                            moment(value).local().getDayOfWeek().getValue() - 1L)),
            "total_seconds", new Filter((value, with) -> seconds(duration(value))));

    private TimeFilters() {}

    private static Moment moment(JsonNode value) {
        Moment moment = Moment.in(value);
        if (moment == null) {
            throw Python.isNot("a time", value);
        }
        return moment;
    }

    private static Duration duration(JsonNode value) {
        if (value instanceof POJONode node && node.getPojo() instanceof Duration duration) {
            return duration;
        }
        throw Python.isNot("a duration", value);
    }

    private static Duration ofSeconds(double seconds) {
        if (Math.abs(seconds) > MAX_SECONDS) {
            throw new DateTimeException("a time is out of range");
        }
        BigDecimal micros = new BigDecimal(seconds).movePointRight(6).setScale(0, RoundingMode.HALF_EVEN);
        return Duration.of(micros.longValue(), ChronoUnit.MICROS);
    }

    private static JsonNode seconds(Duration duration) {
        return Python.of(BigDecimal.valueOf(duration.getNano(), 9)
                .add(BigDecimal.valueOf(duration.getSeconds()))
                .doubleValue());
    }

    private static JsonNode seconds(Moment moment) {
        return seconds(Duration.between(Instant.EPOCH, moment.instant()));
    }

    private static JsonNode timedelta(JsonNode[] with) {
        double seconds = 0;
        for (int i = 0; i < with.length; i++) {
            seconds += with[i].isMissingNode() ? 0 : number(with[i]) * SECONDS_OF_UNIT[i];
        }
        return new POJONode(ofSeconds(seconds));
    }

    private static @Nullable Moment atEpoch(double seconds) {
        try {
            return Moment.of(Instant.EPOCH.plus(ofSeconds(seconds)));
        } catch (DateTimeException outOfRange) {
            return null;
        }
    }

    private static JsonNode fromEpoch(JsonNode value, JsonNode fallback, Function<Moment, String> printer) {
        Moment moment = Python.isNumber(defined(value)) ? atEpoch(number(value)) : null;
        return moment == null ? Filters.fallBack("a timestamp", value, fallback) : Python.of(printer.apply(moment));
    }

    private static JsonNode custom(JsonNode value, JsonNode[] with) {
        return fromEpoch(value, with[2], time -> time.format(with[0].isMissingNode() ? "%F %T" : text(with[0])));
    }

    private static JsonNode asDatetime(JsonNode value, JsonNode[] with) {
        Double seconds = NumberFilters.parse(defined(value));
        Moment moment = seconds != null ? atEpoch(seconds) : parsed(value);
        if (moment != null) {
            return moment.node();
        }
        return value.isString() && with[0].isMissingNode()
                ? NullNode.getInstance()
                : Filters.fallBack("a time", value, with[0]);
    }

    private static JsonNode asTimestamp(JsonNode value, JsonNode[] with) {
        Moment moment = parsed(defined(value));
        return moment == null ? Filters.fallBack("a time", value, with[0]) : seconds(moment);
    }

    private static @Nullable Moment parsed(JsonNode value) {
        return value.isString() ? Moment.parse(text(value)) : Moment.in(value);
    }

    private static JsonNode strptime(JsonNode value, JsonNode[] with) {
        Moment moment = defined(value).isString() ? Moment.parse(text(value), text(with[0])) : null;
        return moment == null ? Filters.fallBack("a time in that format", value, with[1]) : moment.node();
    }

    /** The fields are the hour, minute, second and microsecond. */
    static JsonNode replace(JsonNode value, List<JsonNode> fields) {
        Moment moment = moment(value);
        LocalDateTime local = moment.local();
        for (int i = 0; i < fields.size(); i++) {
            local = fields.get(i).isMissingNode() ? local : local.with(REPLACEABLE.get(i), whole(fields.get(i)));
        }
        return new Moment(local, moment.offset()).node();
    }

    static JsonNode add(JsonNode a, JsonNode b) {
        return Moment.in(b) != null ? shifted(b, duration(a)) : shifted(a, duration(b));
    }

    static JsonNode subtract(JsonNode a, JsonNode b) {
        Moment earlier = Moment.in(b);
        return earlier != null
                ? new POJONode(moment(a).since(earlier))
                : shifted(a, duration(b).negated());
    }

    static int compare(JsonNode a, JsonNode b) {
        return duration(subtract(a, b)).compareTo(Duration.ZERO);
    }

    private static JsonNode shifted(JsonNode value, Duration by) {
        Moment moment = Moment.in(value);
        if (moment != null) {
            return new Moment(moment.local().plus(by), moment.offset()).node();
        }
        return new POJONode(ofSeconds(number(seconds(duration(value).plus(by)))));
    }

    static JsonNode attribute(JsonNode value, String name) {
        Moment moment = Moment.in(value);
        if (moment != null) {
            return moment.attribute(name);
        }
        return switch (name) {
            case "days" -> LongNode.valueOf(Math.floorDiv(duration(value).toSeconds(), 86_400L));
            case "seconds" -> LongNode.valueOf(Math.floorMod(duration(value).toSeconds(), 86_400L));
            default -> throw new TemplateException("a duration's " + quote(name) + " is not supported");
        };
    }

    static String print(JsonNode value) {
        Moment moment = Moment.in(value);
        if (moment != null) {
            return moment.iso(' ');
        }
        long days = whole(attribute(value, "days"));
        Duration rest = duration(value).minusDays(days);
        return (days == 0 ? "" : days + (Math.abs(days) == 1 ? " day, " : " days, "))
                + String.format(Locale.ROOT, "%d:%02d:%02d", rest.toHours(), rest.toMinutesPart(), rest.toSecondsPart())
                + (rest.toNanosPart() == 0 ? "" : String.format(Locale.ROOT, ".%06d", rest.toNanosPart() / 1000));
    }
}
