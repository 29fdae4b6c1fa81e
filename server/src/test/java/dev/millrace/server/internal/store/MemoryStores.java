package dev.millrace.server.internal.store;

import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The real control store, with no file to wait for. */
public final class MemoryStores {
    private MemoryStores() {}

    public static ControlStore open() {
        try {
            return ControlStore.over(Path.of(ControlStore.FILE), DriverManager.getConnection("jdbc:sqlite::memory:"));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Every row of every table, as text. */
    public static List<String> dump(ControlStore store) {
        List<String> rows = new ArrayList<>();
        for (String table :
                store.query("SELECT name FROM sqlite_schema WHERE type = 'table'", row -> row.getString(1))) {
            rows.addAll(store.query("SELECT * FROM " + table + " ORDER BY rowid", row -> {
                StringBuilder text = new StringBuilder(table);
                for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                    text.append('|').append(row.getString(i));
                }
                return text.toString();
            }));
        }
        return rows;
    }
}
