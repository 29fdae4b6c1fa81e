package dev.millrace.sql.internal.schema;

import dev.millrace.core.internal.InvalidInputException;
import org.jspecify.annotations.Nullable;

/**
 * A table's exact name, unquoted.
 *
 * @param schema null for the connection's current one
 */
public record TableName(@Nullable String schema, String name) {
    public static TableName of(String name) {
        return new TableName(null, name);
    }

    /** Throws {@link InvalidInputException} if it lies in the schema that has this name, and holds temporary tables. */
    public TableName outside(String temporarySchema) {
        if (temporarySchema.equalsIgnoreCase(schema)) {
            throw new InvalidInputException("tables in the schema " + schema + " vanish with their connection");
        }
        return this;
    }
}
