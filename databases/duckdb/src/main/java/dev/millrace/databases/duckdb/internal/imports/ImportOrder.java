package dev.millrace.databases.duckdb.internal.imports;

import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.automatic.TableNames;
import dev.millrace.sql.internal.schema.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Locale;

/**
 * One import, of which all files land or none.
 *
 * @param id letters and digits that no other import has
 */
public record ImportOrder(String id, Instant time, TableName table, List<ImportFile> files, ImportOptions options) {
    /** A built-in table that takes imports, or else a table that is named as automatic ones are. */
    public static TableName table(String text) {
        TableName name = TableName.of(text.strip().toLowerCase(Locale.ROOT));
        return BuiltInImport.of(name).isPresent() ? name : TableNames.parse(text, SqlSettings.of(SqlSettings.EMBEDDED));
    }
}
