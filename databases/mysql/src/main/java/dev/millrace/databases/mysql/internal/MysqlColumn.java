package dev.millrace.databases.mysql.internal;

import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.List;

/**
 * A column as the catalog describes it.
 *
 * @param plain whether its type is all that was declared for it
 */
record MysqlColumn(String name, String type, String comment, boolean invisible, boolean plain) {
    /** MariaDB spells out a default of NULL. */
    private static final String COLUMNS = """
            SELECT column_name, column_type, column_comment, upper(extra) LIKE '%INVISIBLE%',
              is_nullable = 'YES' AND coalesce(column_default, 'NULL') = 'NULL' AND extra = '' AND column_comment = ''
            FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position
            """;

    /** In order. A table that does not exist has none. */
    static List<MysqlColumn> of(MysqlSession session, TableName table) throws SQLException {
        return session.query(
                COLUMNS,
                row -> new MysqlColumn(
                        row.getString(1), row.getString(2), row.getString(3), row.getBoolean(4), row.getBoolean(5)),
                session.schemaOf(table),
                table.name());
    }
}
