package dev.millrace.connectors.parquet.internal;

import dev.millrace.testkit.Unchecked;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads a table's files as a user would, with DuckDB. */
final class ParquetReader {
    static final String TOO_DEEP = "{\"n\":".repeat(200) + "1" + "}".repeat(200);

    private ParquetReader() {}

    static List<Path> files(Path table) {
        if (!Files.exists(table)) {
            return List.of();
        }
        try (Stream<Path> all = Files.walk(table)) {
            return all.filter(file -> file.toString().endsWith(".parquet"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The expression's text for each row, in the order of the files. */
    static List<String> select(String expression, Path table) {
        if (files(table).isEmpty()) {
            return List.of();
        }
        String query = "SELECT (" + expression + ")::VARCHAR FROM read_parquet('" + table
                + "/**/*.parquet', union_by_name = true, filename = true, file_row_number = true)"
                + " ORDER BY filename, file_row_number";
        return Unchecked.get(() -> {
            try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                    Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery(query)) {
                List<String> values = new ArrayList<>();
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
                return values;
            }
        });
    }

    static List<Integer> numbers(Path table) {
        return select("n", table).stream().map(Integer::valueOf).toList();
    }
}
