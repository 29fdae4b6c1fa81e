package dev.millrace.sql.internal.rollup;

import dev.millrace.sql.internal.TestDestination;
import java.math.BigDecimal;
import java.util.List;
import java.util.StringJoiner;

/** A table's rows, spelled alike in every database. */
final class StoredRows {
    private StoredRows() {}

    /** Each is its time in seconds and then the columns, joined by bars. They are sorted as text. */
    static List<String> of(TestDestination target, String table, String columns) {
        String seconds = target.dialect().epochSeconds(target.dialect().quote("time"));
        return target
                .destination()
                .transaction(session -> session.query("SELECT " + seconds + ", " + columns + " FROM " + table, row -> {
                    StringJoiner values = new StringJoiner("|");
                    for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                        values.add(row.getObject(i) instanceof Number number ? plain(number) : row.getString(i));
                    }
                    return values.toString();
                }))
                .stream()
                .sorted()
                .toList();
    }

    static String plain(Number number) {
        BigDecimal exact = new BigDecimal(number.toString()).stripTrailingZeros();
        return Math.abs(exact.scale()) > 20 ? exact.toString() : exact.toPlainString();
    }
}
