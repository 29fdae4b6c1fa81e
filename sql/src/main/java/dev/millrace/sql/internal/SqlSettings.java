package dev.millrace.sql.internal;

import dev.millrace.core.internal.destination.Delivery;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Where an integration's rows go, and how long it waits for them. */
public record SqlSettings(
        String uri,
        @Nullable String username,
        @Nullable String password,
        Delivery delivery,
        int poolSize,
        Duration poolTimeout,
        Duration connectTimeout,
        Duration socketTimeout,
        Duration queryTimeout) {
    public static final String EMBEDDED = "embedded";

    /** The defaults. */
    public static SqlSettings of(String uri) {
        Duration ten = Duration.ofSeconds(10);
        return new SqlSettings(uri, null, null, Delivery.AUTO, 5, ten, ten, Duration.ofSeconds(15), ten);
    }

    public SqlSettings with(Delivery other) {
        return new SqlSettings(
                uri, username, password, other, poolSize, poolTimeout, connectTimeout, socketTimeout, queryTimeout);
    }

    public boolean isEmbedded() {
        return uri.equals(EMBEDDED);
    }

    /** Without the URI and the password, which are secrets. */
    @Override
    public String toString() {
        return "SqlSettings[delivery=" + delivery + "]";
    }
}
