package dev.millrace.sql.internal.automatic;

import dev.millrace.sql.internal.automatic.Row.Cell;
import dev.millrace.sql.internal.database.TableAccess;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** The rows under some ids that have no digest, as 0.1.0 wrote them. Their values say which payload they came from. */
final class StoredValues {
    private static final ObjectReader JSON =
            JsonMapper.shared().reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private final List<Slot> slots;
    private final Set<Stored> rows = new HashSet<>();
    private final Map<List<String>, Long> counts = new HashMap<>();

    private record Stored(List<String> id, long index, Map<String, Object> values) {}

    StoredValues(TableAccess table, Layout layout, Collection<List<String>> ids) throws SQLException {
        slots = layout.payloadSlots();
        List<String> wanted = new ArrayList<>(MergeKey.ID_COLUMNS);
        wanted.add(Stamp.MQB_INDEX.column());
        slots.forEach(slot -> wanted.add(slot.name()));
        for (Stored row : table.rowsWithout(Stamp.MQB_DIGEST.column(), MergeKey.ID_COLUMNS, ids, wanted, this::read)) {
            rows.add(row);
            counts.merge(row.id(), row.index() + 1, Math::max);
        }
    }

    private Stored read(ResultSet row) throws SQLException {
        Map<String, Object> values = new HashMap<>();
        for (int i = 0; i < slots.size(); i++) {
            Object value = row.getObject(i + 4);
            if (value != null) {
                values.put(slots.get(i).name(), comparable(slots.get(i).kind(), value));
            }
        }
        return new Stored(List.of(row.getString(1), row.getString(2)), row.getLong(3), values);
    }

    /** Whether the table has just these rows of one message. */
    boolean match(List<Row> made) {
        List<String> id = made.get(0).key().idValues();
        return counts.getOrDefault(id, 0L) == made.size()
                && made.stream().allMatch(row -> rows.contains(new Stored(id, Math.max(0, row.index()), values(row))));
    }

    private static Map<String, Object> values(Row row) {
        Map<String, Object> values = new HashMap<>();
        for (Cell cell : row.cells()) {
            Slot slot = cell.slot;
            if (slot != null) {
                values.put(slot.name(), comparable(slot.kind(), slot.type().convert(cell.value)));
            }
        }
        String overflow = row.overflow();
        if (overflow != null) {
            values.put(Stamp.OVERFLOW.column(), comparable(ColumnKind.JSON, overflow));
        }
        return values;
    }

    /** The same for a value that is sent and for what any of the drivers reads back. */
    private static Object comparable(ColumnKind kind, Object value) {
        try {
            return switch (kind) {
                case BOOL -> value instanceof Number number ? (Object) (number.intValue() != 0) : value;
                // Adding zero drops the sign of a zero, as SQLite does.
                case DOUBLE -> Double.parseDouble(value.toString()) + 0.0;
                case BIGINT, DECIMAL -> new BigDecimal(value.toString()).stripTrailingZeros();
                case TIMESTAMP -> instant(value);
                case JSON -> plain(JSON.readTree(value.toString()));
                default -> value.toString();
            };
        } catch (NumberFormatException | DateTimeException | JacksonException e) {
            // A column in SQLite holds whatever a user has put there.
            return value.toString();
        }
    }

    private static Instant instant(Object value) {
        return value instanceof Timestamp time
                ? time.toInstant()
                : OffsetDateTime.parse(value.toString()).toInstant();
    }

    /** PostgreSQL keeps neither the order of keys nor the spelling of numbers. */
    private static Object plain(JsonNode node) {
        return switch (node.getNodeType()) {
            case NUMBER -> node.decimalValue().stripTrailingZeros();
            case ARRAY -> node.valueStream().map(StoredValues::plain).toList();
            case OBJECT ->
                node.propertyStream().collect(Collectors.toMap(Map.Entry::getKey, member -> plain(member.getValue())));
            default -> node;
        };
    }
}
