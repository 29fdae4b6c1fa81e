package dev.millrace.sql.internal.schema;

import static dev.millrace.sql.internal.schema.SqlType.BOOLEAN;
import static dev.millrace.sql.internal.schema.SqlType.DOUBLE;
import static dev.millrace.sql.internal.schema.SqlType.INTEGER;
import static dev.millrace.sql.internal.schema.SqlType.JSON;
import static dev.millrace.sql.internal.schema.SqlType.TEXT;
import static dev.millrace.sql.internal.schema.SqlType.TIME;

import java.util.List;
import java.util.Locale;

/** The tables that {@code history} fills. Each has a column {@code time}, by which it is pruned. */
public final class BuiltInTables {
    /** No two rows have the same. */
    public static final Column ID = new Column("id", TEXT);

    public static final Table MESSAGES = new Table(
            TableName.of("messages"),
            List.of(
                    ID,
                    new Column("time", TIME),
                    new Column("topic", TEXT),
                    new Column("payload", TEXT),
                    new Column("is_base64", BOOLEAN),
                    new Column("value", DOUBLE),
                    new Column("qos", INTEGER),
                    new Column("retain", BOOLEAN),
                    new Column("client_id", TEXT),
                    new Column("username", TEXT),
                    new Column("props", JSON)));

    public static final Table CLIENT_EVENTS = new Table(
            TableName.of("client_events"),
            List.of(
                    ID,
                    new Column("time", TIME),
                    new Column("event_type", TEXT),
                    new Column("client_id", TEXT),
                    new Column("session_id", TEXT),
                    new Column("ip_address", TEXT),
                    new Column("username", TEXT),
                    new Column("details", JSON)));

    public static final Table READINGS = new Table(
            TableName.of("readings"),
            List.of(
                    new Column("time", TIME),
                    new Column("device_id", TEXT),
                    new Column("device", TEXT),
                    new Column("entity", TEXT),
                    new Column("value", DOUBLE),
                    new Column("text", TEXT),
                    new Column("unit", TEXT)));

    public static final List<Table> ALL = List.of(MESSAGES, CLIENT_EVENTS, READINGS);

    private BuiltInTables() {}

    /** Whether only Millrace may write a table of this name in the embedded database. */
    public static boolean isReserved(String name) {
        return name.toLowerCase(Locale.ROOT).startsWith("millrace_")
                || ALL.stream().anyMatch(table -> table.name().name().equalsIgnoreCase(name));
    }
}
