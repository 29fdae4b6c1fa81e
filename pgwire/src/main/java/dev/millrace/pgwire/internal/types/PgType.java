package dev.millrace.pgwire.internal.types;

import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.query.ValueType;
import dev.millrace.pgwire.internal.wire.ServerMessage;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;

/** The types of PostgreSQL that results have or parameters may have, as its catalog lists them. */
public enum PgType {
    BOOL(16, 1000, 1, 'B', "boolean", "BOOLEAN"),
    BYTEA(17, 1001, -1, 'U', "bytea", "BLOB"),
    CHAR(18, 1002, 1, 'Z', "\"char\"", "VARCHAR"),
    NAME(19, 1003, 64, 'S', "name", "VARCHAR"),
    INT8(20, 1016, 8, 'N', "bigint", "BIGINT"),
    /** psycopg sends every small number as this, and DuckDB would find no room for {@code $1 * 1000} in a SMALLINT. */
    INT2(21, 1005, 2, 'N', "smallint", "INTEGER"),
    INT4(23, 1007, 4, 'N', "integer", "INTEGER"),
    TEXT(25, 1009, -1, 'S', "text", "VARCHAR"),
    OID(26, 1028, 4, 'N', "oid", "BIGINT"),
    JSON(114, 199, -1, 'U', "json", "JSON"),
    FLOAT4(700, 1021, 4, 'N', "real", "FLOAT"),
    FLOAT8(701, 1022, 8, 'N', "double precision", "DOUBLE"),
    BPCHAR(1042, 1014, -1, 'S', "character", "VARCHAR"),
    VARCHAR(1043, 1015, -1, 'S', "character varying", "VARCHAR"),
    DATE(1082, 1182, 4, 'D', "date", "DATE"),
    TIME(1083, 1183, 8, 'D', "time without time zone", "TIME"),
    TIMESTAMP(1114, 1115, 8, 'D', "timestamp without time zone", "TIMESTAMP"),
    TIMESTAMPTZ(1184, 1185, 8, 'D', "timestamp with time zone", "TIMESTAMPTZ"),
    INTERVAL(1186, 1187, 16, 'T', "interval", "INTERVAL"),
    NUMERIC(1700, 1231, -1, 'N', "numeric", "DECIMAL"),
    UUID(2950, 2951, 16, 'U', "uuid", "UUID"),
    JSONB(3802, 3807, -1, 'U', "jsonb", "JSON");

    private final int oid;
    private final int arrayOid;
    private final int length;
    private final char category;
    private final String sqlName;
    private final String duckName;

    PgType(int oid, int arrayOid, int length, char category, String sqlName, String duckName) {
        this.oid = oid;
        this.arrayOid = arrayOid;
        this.length = length;
        this.category = category;
        this.sqlName = sqlName;
        this.duckName = duckName;
    }

    /** Of a list, it is the type of the elements. */
    public static PgType of(ValueType type) {
        return switch (type.kind()) {
            case BOOLEAN -> BOOL;
            case SMALLINT -> INT2;
            case INTEGER -> INT4;
            case BIGINT -> INT8;
            case DECIMAL -> NUMERIC;
            case FLOAT -> FLOAT4;
            case DOUBLE -> FLOAT8;
            case TEXT, UNKNOWN -> TEXT;
            case JSON, NESTED -> JSON;
            case BYTES -> BYTEA;
            case UUID -> UUID;
            case DATE -> DATE;
            case TIME -> TIME;
            case TIMESTAMP -> TIMESTAMP;
            case INSTANT -> TIMESTAMPTZ;
            case INTERVAL -> INTERVAL;
        };
    }

    public static int oidOf(ValueType type) {
        return type.list() ? of(type).arrayOid : of(type).oid;
    }

    public static ServerMessage.Field field(String name, ValueType type, boolean binary) {
        int modifier = type.precision() == 0 ? -1 : (type.precision() << 16 | type.scale()) + 4;
        return new ServerMessage.Field(name, oidOf(type), type.list() ? -1 : of(type).length, modifier, binary);
    }

    public static boolean isNumeric(int number) {
        return number == NUMERIC.oid || number == NUMERIC.arrayOid;
    }

    /** The type that has this number, or whose array has it. */
    static Optional<PgType> find(int number) {
        return Arrays.stream(values())
                .filter(type -> type.oid == number || type.arrayOid == number)
                .findFirst();
    }

    /** As rows of SQL: oid, array's oid, name, SQL's name, length and category. */
    public static String catalogRows() {
        return Arrays.stream(values())
                .map(type -> "(%s, %s, '%s', '%s', %s, '%s')"
                        .formatted(
                                type.oid,
                                type.arrayOid,
                                type.name().toLowerCase(Locale.ROOT),
                                type.sqlName,
                                type.length,
                                type.category))
                .collect(joining(", "));
    }

    int oid() {
        return oid;
    }

    int length() {
        return length;
    }

    String duckName() {
        return duckName;
    }

    boolean isText() {
        return duckName.equals("VARCHAR");
    }
}
