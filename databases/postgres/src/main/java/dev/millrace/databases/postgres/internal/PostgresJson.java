package dev.millrace.databases.postgres.internal;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.SqlType;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * JSON can spell a NUL and half a surrogate pair, and jsonb refuses both. On their way there they become U+FFFD, as in an
 * automatic table. Text and json keep them as they were written.
 */
final class PostgresJson {
    /** Whole pairs and other escapes are matched too, so that they are passed over. */
    private static final Pattern ESCAPE =
            Pattern.compile("\\\\(?:u(?i:d[89ab]\\p{XDigit}{2})\\\\u(?i:d[c-f]\\p{XDigit}{2})"
                    + "|(u0000|u(?i:d[89a-f]\\p{XDigit}{2}))|.)");

    private static final String JSONB_DOMAINS = """
            SELECT typname FROM pg_type WHERE typtype = 'd' AND typoutput = 'jsonb_out'::regproc
            UNION ALL SELECT format('"%s"."%s"', nspname, typname) FROM pg_type JOIN pg_namespace AS home
              ON home.oid = typnamespace WHERE typtype = 'd' AND typoutput = 'jsonb_out'::regproc
            """;

    private PostgresJson() {}

    static void respell(PostgresSession session, String sql, List<SqlType> types, List<@Nullable Object[]> rows)
            throws SQLException {
        BitSet doubtful = new BitSet();
        for (@Nullable Object[] row : rows) {
            for (int i = 0; i < row.length; i++) {
                if (row[i] instanceof String text && isRefused(text)) {
                    doubtful.set(i);
                }
            }
        }
        if (doubtful.isEmpty()) {
            return;
        }
        try (PreparedStatement statement = session.statement(sql)) {
            session.bindRow(statement, types, new Object[types.size()]);
            ParameterMetaData wanted = statement.getParameterMetaData();
            for (int column : doubtful.stream().toArray()) {
                if (isJsonb(session, wanted, column + 1)) {
                    for (@Nullable Object[] row : rows) {
                        row[column] = row[column] instanceof String text ? respelled(text) : row[column];
                    }
                }
            }
        }
    }

    private static boolean isJsonb(Session session, ParameterMetaData wanted, int parameter) throws SQLException {
        String type = wanted.getParameterTypeName(parameter);
        return wanted.getParameterType(parameter) == Types.DISTINCT
                ? session.query(JSONB_DOMAINS, row -> row.getString(1)).contains(type)
                : type.equals("jsonb") || type.equals("_jsonb");
    }

    private static boolean isRefused(String text) {
        return text.contains("\\u") && ESCAPE.matcher(text).results().anyMatch(escape -> escape.start(1) >= 0);
    }

    private static String respelled(String text) {
        Matcher escapes = ESCAPE.matcher(text);
        return escapes.replaceAll(escape -> escape.start(1) < 0 ? "$0" : "\\\\uFFFD");
    }
}
