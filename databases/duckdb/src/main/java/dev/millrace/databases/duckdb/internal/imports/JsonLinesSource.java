package dev.millrace.databases.duckdb.internal.imports;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.value.JsonValue;
import dev.millrace.sql.internal.automatic.ColumnNames;
import dev.millrace.sql.internal.database.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An object on each line, or one array of objects. DuckDB gives each as text, since it would round a long fraction. */
final class JsonLinesSource implements ImportSource {
    private static final int MAX_DEPTH = 100;

    private static final JsonMapper EXACT = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();

    private final ImportFile file;
    private final Path path;
    private final Set<String> wholeKeys;
    private final List<FileColumn> columns = new ArrayList<>();
    private final Map<List<String>, Integer> places = new HashMap<>();

    JsonLinesSource(ImportFile file, Path path, Set<String> wholeKeys) {
        this.file = file;
        this.path = path;
        this.wholeKeys = wholeKeys;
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
    public @Nullable String query() {
        return null;
    }

    @Override
    public void scan(Session session, long most, RowVisitor visitor) throws SQLException, IOException {
        String objects = "SELECT CAST(json AS VARCHAR) FROM read_json_objects(" + ImportFile.literal(path)
                + ", format = 'auto', compression = 'uncompressed', hive_partitioning = false)";
        ImportSource.scanText(session, objects, 1, most, (number, text) -> {
            List<@Nullable Object> row = new ArrayList<>(Collections.nCopies(columns.size(), null));
            addMembers(parse(String.valueOf(text.get(0)), number), List.of(), row);
            visitor.visit(number, row);
        });
    }

    private JsonNode parse(String text, long number) {
        if (text.length() > Importer.MAX_ROW_BYTES) {
            throw file.fault("has more than " + (Importer.MAX_ROW_BYTES >> 20) + " MiB in row " + number);
        }
        try {
            JsonNode object = EXACT.readTree(text);
            if (!object.isObject()) {
                throw file.fault("has no object in row " + number + ", but " + quote(text));
            }
            return object;
        } catch (JacksonException e) {
            throw file.fault("repeats a key, nests more than " + MAX_DEPTH + " deep or is not JSON in row " + number);
        }
    }

    private void addMembers(JsonNode object, List<String> above, List<@Nullable Object> row) {
        object.forEachEntry((key, value) -> {
            List<String> keys = new ArrayList<>(above);
            keys.add(key);
            if (value.isObject() && !value.isEmpty() && !(above.isEmpty() && wholeKeys.contains(key))) {
                addMembers(value, keys, row);
            } else if (!value.isNull() && !(value.isDouble() && !Double.isFinite(value.doubleValue()))) {
                row.set(place(keys, row), valueOf(value));
            }
        });
    }

    private int place(List<String> keys, List<@Nullable Object> row) {
        return places.computeIfAbsent(keys, first -> {
            if (columns.size() == ColumnNames.MAX_COLUMNS) {
                throw file.fault("has more than " + ColumnNames.MAX_COLUMNS + " different keys");
            }
            columns.add(new FileColumn(keys, null));
            row.add(null);
            return columns.size() - 1;
        });
    }

    private static Object valueOf(JsonNode value) {
        if (value.isString()) {
            return Storable.text(value.stringValue());
        }
        if (value.isBoolean()) {
            return value.booleanValue();
        }
        return value.isNumber() ? value.decimalValue() : new JsonValue(value.toString());
    }
}
