package dev.millrace.connectors.parquet.internal;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.connector.Uris;
import dev.millrace.core.internal.destination.Destination;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.DestinationSpec;
import dev.millrace.core.internal.destination.Setting;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code to: parquet:///archive}. */
public final class DirectoryDestination extends ParquetDestination {
    private static final Pattern PATH = Pattern.compile("(?is)parquet:///([^?]+)(?:\\?.*)?");

    private static final DestinationSpec SPEC = DestinationSpec.named("Parquet files", "parquet")
            .summary("A directory for each day, on the node")
            .uri("parquet:///archive?roll_every=5m", "Three slashes for a relative path, four for an absolute one.")
            .exactlyOnce()
            .settings(Setting.TABLE)
            .parameters(ROLLING)
            .build();

    @Override
    public DestinationSpec spec() {
        return SPEC;
    }

    @Override
    TableStore store(ConnectorUri uri, DestinationSettings settings, String table) {
        Matcher path = PATH.matcher(settings.uri());
        if (!path.matches()) {
            throw new InvalidInputException("must be parquet:///relative/path or parquet:////absolute/path");
        }
        try {
            return new DirectoryStore(Path.of(Uris.decode(path.group(1)), table));
        } catch (InvalidPathException e) {
            throw new InvalidInputException("has a path that this system cannot have: " + e.getReason(), e);
        }
    }

    @Override
    public void requireFitForCluster(DestinationSettings settings) {
        throw Destination.localFiles("a bucket");
    }

    /** A path is no secret, though it may look like a login. */
    @Override
    public String redact(String uri) {
        return uri.contains(":///") && !uri.contains("?") ? uri : super.redact(uri);
    }
}
