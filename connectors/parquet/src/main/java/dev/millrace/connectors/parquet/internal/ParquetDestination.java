package dev.millrace.connectors.parquet.internal;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.connector.Parameters;
import dev.millrace.core.internal.destination.Batching;
import dev.millrace.core.internal.destination.Destination;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.InvalidSettingException;
import dev.millrace.core.internal.destination.Setting;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.settings.Units;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** What is the same wherever the files go. */
abstract class ParquetDestination implements Destination {
    static final Parameters ROLLING = new Parameters(Set.of("roll_every", "roll_size"), Set.of(), Set.of());

    /** Another system holds its entries under limits of its own, so each batch of them makes a file. */
    private static final Batching WITHOUT_A_LOG = new Batching(64_000, Duration.ofSeconds(20));

    private static final Pattern TABLE = Pattern.compile("[A-Za-z0-9][\\w.-]{0,127}");

    /** Validates, and opens nothing. */
    abstract TableStore store(ConnectorUri uri, DestinationSettings settings, String table);

    @Override
    public Batching batching(DestinationSettings settings) {
        Duration every;
        try {
            every = every(ConnectorUri.parse(settings.uri()));
        } catch (InvalidInputException reportedWithTheTarget) {
            return WITHOUT_A_LOG;
        }
        return new Batching(WITHOUT_A_LOG.maxEntries(), Collections.min(List.of(every, WITHOUT_A_LOG.interval())));
    }

    @Override
    public Target target(TargetRequest request) {
        ConnectorUri uri = ConnectorUri.parse(request.settings().uri());
        spec().parameters().check(uri);

        String table = request.settings().get(Setting.TABLE);
        if (!TABLE.matcher(table).matches()) {
            throw new InvalidSettingException(
                    Setting.TABLE,
                    "must name the files' directory: a letter or digit, and then up to 127 of those, _, - and .");
        }
        long size = parameter(uri, "roll_size", "128MiB", text -> Units.size(text, 64 << 10, 1 << 30));
        return new ParquetTarget(request, store(uri, request.settings(), table), new FileSizes(every(uri), size));
    }

    private static Duration every(ConnectorUri uri) {
        return parameter(
                uri, "roll_every", "5m", text -> Units.duration(text, Duration.ofSeconds(1), Duration.ofDays(1)));
    }

    private static <T> T parameter(ConnectorUri uri, String name, String fallback, Function<String, T> parser) {
        try {
            return parser.apply(uri.text(name, fallback));
        } catch (InvalidInputException e) {
            throw new InvalidInputException("the parameter " + name + " " + e.getMessage(), e);
        }
    }
}
