package dev.millrace.databases.sqlite.internal;

import dev.millrace.sql.internal.database.DatabaseAddress;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.sql.internal.syntax.Syntax;
import dev.millrace.sql.internal.syntax.Token;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** SQLite, where a column's type is a name and any column takes any value. */
final class SqliteDialect implements Dialect {
    static final Dialect INSTANCE = new SqliteDialect();

    static final String SCHEME = "sqlite";
    private static final Set<String> DEFAULT_SCHEMAS = Set.of("main", "public");
    private static final Syntax SYNTAX = new Syntax(
            List.of(
                    Syntax.Quote.STRING,
                    Syntax.Quote.NAME,
                    new Syntax.Quote(Token.Kind.QUOTED_NAME, "`", '`', false),
                    new Syntax.Quote(Token.Kind.QUOTED_NAME, "[", ']', false)),
            List.of("--"),
            "\n",
            List.of("?", "??", "$", ":", "@", "#"),
            Set.of());

    @Override
    public DatabaseAddress address(String uri, @Nullable String username, @Nullable String password) {
        return DatabaseAddress.ofFile(SCHEME, uri, SqliteDatabase::new);
    }

    @Override
    public Syntax syntax() {
        return SYNTAX;
    }

    /** It has no schemas, and a.orders must not become the same table as b.orders. */
    @Override
    public TableName table(@Nullable String schema, String name) {
        return TableName.of(schema == null || DEFAULT_SCHEMAS.contains(schema) ? name : schema + "_" + name);
    }

    @Override
    public List<String> systemColumns() {
        return List.of("rowid", "oid");
    }

    @Override
    public String typeName(SqlType type) {
        return switch (type) {
            case TEXT, VARYING, JSON, TIME -> "TEXT";
            case BOOLEAN, INTEGER, BIGINT -> type.name();
            case DOUBLE, NUMBER -> "REAL";
            case BYTES -> "BLOB";
        };
    }

    /** Any numeric affinity would round to a double. */
    @Override
    public String decimalTypeName() {
        return "TEXT";
    }

    @Override
    public String standardTypeName(String declared) {
        String name = declared.toLowerCase(Locale.ROOT);
        return switch (name.replaceFirst("\\(\\d+\\)$", "")) {
            case "int", "integer" -> "bigint";
            case "real", "float", "numeric" -> "double precision";
            case "datetime", "timestamp", "timestamptz" -> "timestamp with time zone";
            default -> name;
        };
    }

    @Override
    public boolean enforcesTypes() {
        return false;
    }

    @Override
    public boolean loadsInBulk() {
        return false;
    }

    @Override
    public String epochMillis(String time) {
        return "CAST(round(unixepoch(" + time + ", 'subsec') * 1000) AS INTEGER)";
    }

    @Override
    public String epochSeconds(String time) {
        return "unixepoch(substr(" + time + ", 1, 19))";
    }

    @Override
    public String timeOfSeconds(String seconds) {
        return "strftime('%Y-%m-%dT%H:%M:%fZ', " + seconds + ", 'unixepoch')";
    }
}
