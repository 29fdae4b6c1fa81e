package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.Provenance;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.JsonStringEncoder;

/** The columns of our own, which say where a row came from. */
enum Stamp {
    ID("_id", ColumnKind.TEXT),
    TIME("_time", ColumnKind.TIMESTAMP),
    TOPIC("_topic", ColumnKind.TEXT),
    INDEX("_index", ColumnKind.BIGINT),
    /** Where the only rows that need an index are those that a forwarder has split. */
    FORWARDED_INDEX("_index", ColumnKind.BIGINT),
    RECORD_TIME("time", ColumnKind.TIMESTAMP),
    KEY("_key", ColumnKind.TEXT),
    MQB_ID("_mqb_id", ColumnKind.TEXT),
    MQB_SOURCE("_mqb_source", ColumnKind.TEXT),
    MQB_INDEX("_mqb_index", ColumnKind.BIGINT),
    MQB_DIGEST("_mqb_digest", ColumnKind.TEXT),
    MQB_METADATA("_mqb_metadata", ColumnKind.JSON),
    OVERFLOW("_overflow", ColumnKind.JSON),
    DLT_ID("_dlt_id", ColumnKind.TEXT),
    DLT_LOAD_ID("_dlt_load_id", ColumnKind.TEXT);

    private final String column;
    private final ColumnKind kind;

    Stamp(String column, ColumnKind kind) {
        this.column = column;
        this.kind = kind;
    }

    String column() {
        return column;
    }

    ColumnKind kind() {
        return kind;
    }

    /** Whether the column is created only once a row has a value for it. */
    boolean isOnDemand() {
        return this == INDEX || this == FORWARDED_INDEX || this == OVERFLOW;
    }

    /** We never create these, but a table that dlt made refuses a row without them. */
    boolean isInherited() {
        return this == DLT_ID || this == DLT_LOAD_ID;
    }

    @Nullable
    Object valueOf(Row row) {
        Message message = row.message();
        return switch (this) {
            case ID -> Storable.text(row.shownId());
            case TIME -> Instant.ofEpochMilli(message.time());
            case RECORD_TIME -> row.record().time();
            case KEY -> ((LatestTable.Candidate) row.record()).seriesKey();
            case TOPIC -> Storable.text(message.topic());
            case INDEX, FORWARDED_INDEX ->
                row.shownIndex() == Row.NOT_IN_AN_ARRAY ? null : (Object) (long) row.shownIndex();
            case MQB_ID -> row.key().id();
            case MQB_SOURCE -> row.key().source();
            case MQB_DIGEST -> row.key().digest();
            case MQB_INDEX -> (long) Math.max(0, row.index());
            case MQB_METADATA -> metadata(message);
            case OVERFLOW -> row.overflow();
            case DLT_ID -> UUID.randomUUID().toString();
            case DLT_LOAD_ID -> "millrace";
        };
    }

    static String metadata(Message message) {
        Provenance provenance = message.provenance();
        StringBuilder json = new StringBuilder("{");
        if (provenance != null) {
            provenance.metadata().forEach((name, value) -> {
                quote(name, json.append(json.length() > 1 ? "," : ""));
                quote(value, json.append(':'));
            });
        }
        return json.append('}').toString();
    }

    private static void quote(String text, StringBuilder json) {
        JsonStringEncoder.getInstance().quoteAsString(Storable.text(text), json.append('"'));
        json.append('"');
    }
}
