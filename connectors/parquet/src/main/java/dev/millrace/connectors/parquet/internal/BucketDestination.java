package dev.millrace.connectors.parquet.internal;

import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.DestinationSpec;
import dev.millrace.core.internal.destination.Setting;
import java.time.InstantSource;

/** {@code to: s3://bucket/prefix?region=eu-central-1}. */
public final class BucketDestination extends ParquetDestination {
    private static final DestinationSpec SPEC = DestinationSpec.named("Parquet on S3", "s3")
            .summary("Files in a bucket, by day")
            .uri(
                    "s3://bucket/prefix?region=eu-central-1",
                    "Add access_key and secret_key, and endpoint_url unless it is AWS.")
            .exactlyOnce()
            .settings(Setting.TABLE)
            .parameters(ROLLING.and("region", "endpoint_url", "access_key", "secret_key", "session_token")
                    .withTls())
            .build();

    @Override
    public DestinationSpec spec() {
        return SPEC;
    }

    @Override
    TableStore store(ConnectorUri uri, DestinationSettings settings, String table) {
        return BucketStore.of(uri, table, InstantSource.system());
    }
}
