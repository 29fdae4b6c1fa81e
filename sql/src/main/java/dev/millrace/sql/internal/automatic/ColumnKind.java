package dev.millrace.sql.internal.automatic;

import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.schema.SqlType;
import java.util.Locale;

/** The kinds of value, and of column. Their labels are stored, and end the names of sibling columns. */
enum ColumnKind {
    BOOL(SqlType.BOOLEAN),
    BIGINT(SqlType.BIGINT),
    DOUBLE(SqlType.DOUBLE),
    /** Sent as digits, which each database reads exactly. */
    DECIMAL(SqlType.TEXT),
    TIMESTAMP(SqlType.TIME),
    TEXT(SqlType.TEXT),
    JSON(SqlType.JSON),
    BASE64(SqlType.TEXT),
    /** A user's column of a type that might change what it is given, so it is given nothing. */
    OTHER(SqlType.TEXT);

    private final SqlType sentAs;

    ColumnKind(SqlType sentAs) {
        this.sentAs = sentAs;
    }

    SqlType sentAs() {
        return sentAs;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    static ColumnKind labelled(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT));
    }

    String typeName(Dialect dialect) {
        return this == DECIMAL ? dialect.decimalTypeName() : dialect.typeName(sentAs);
    }
}
