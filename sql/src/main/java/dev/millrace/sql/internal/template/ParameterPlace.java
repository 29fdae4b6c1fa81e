package dev.millrace.sql.internal.template;

import dev.millrace.sql.internal.schema.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a placeholder stands, as far as its statement's text tells.
 *
 * @param column what stores the value or, in another role, a sum that it is part of
 * @param cast the type that the statement casts it to
 * @param bare false if it passes through something such as COALESCE, which may lend it another type
 * @param partner the index of the placeholder that it is compared with, or -1
 * @param onward where it goes, still as it was sent, after a subquery or a cast
 */
record ParameterPlace(
        Role role, @Nullable ColumnRef column, @Nullable String cast, boolean bare, int partner, List<Onward> onward) {
    enum Role {
        /** It is the value of its column or cast. */
        STORED,
        /** It is that if its branch of a CASE is taken. */
        BRANCH,

        NUMBER,
        /** It is a number if it spells one, unless the database knows better. */
        LIKELY_NUMBER,
        UNKNOWN
    }

    /** A column by its name, or else by its position in a row of that width. */
    record ColumnRef(TableName table, @Nullable String name, int position, int width) {}

    /** A column or else a cast, and the role that the value has there. */
    record Onward(
            Role role, @Nullable ColumnRef column, @Nullable String cast) {}

    ParameterPlace(Role role, @Nullable ColumnRef column, @Nullable String cast, boolean bare, int partner) {
        this(role, column, cast, bare, partner, List.of());
    }

    static ParameterPlace of(Role role) {
        return new ParameterPlace(role, null, null, true, -1);
    }

    ParameterPlace goingOnTo(List<Onward> places) {
        return new ParameterPlace(role, column, cast, bare, partner, places);
    }
}
