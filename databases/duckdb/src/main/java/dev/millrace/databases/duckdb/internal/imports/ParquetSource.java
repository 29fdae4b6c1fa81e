package dev.millrace.databases.duckdb.internal.imports;

import static java.util.stream.Collectors.joining;

import dev.millrace.sql.internal.automatic.ColumnNames;
import dev.millrace.sql.internal.database.Session;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/** A Parquet file, whose columns have types of their own. */
final class ParquetSource implements ImportSource {
    private final ImportFile file;
    private final String reader;
    private final List<FileColumn> columns;

    ParquetSource(ImportFile file, Session session) throws SQLException {
        this.file = file;
        this.reader = "read_parquet(" + ImportFile.literal(file.path()) + ", hive_partitioning = false)";
        this.columns = session.query(
                "DESCRIBE FROM " + reader, row -> new FileColumn(List.of(row.getString(1)), row.getString(2)));
        if (columns.size() > ColumnNames.MAX_COLUMNS) {
            throw file.fault("has more than " + ColumnNames.MAX_COLUMNS + " columns");
        }
    }

    @Override
    public ImportFile file() {
        return file;
    }

    @Override
    public List<FileColumn> columns() {
        return columns;
    }

    @Override
    public String query() {
        return "SELECT * FROM " + reader + " AS file "
                + IntStream.range(0, columns.size()).mapToObj(i -> "c" + i).collect(joining(", ", "(", ")"));
    }

    @Override
    public void scan(Session session, long most, RowVisitor visitor) throws SQLException, IOException {
        ImportSource.scanText(
                session, "SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (" + query() + ")", columns.size(), most, visitor);
    }
}
