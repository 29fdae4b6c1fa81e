package dev.millrace.sql.internal.automatic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.core.internal.value.JsonValue;
import dev.millrace.sql.internal.automatic.Row.Cell;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.rollup.RollupFeed;
import dev.millrace.sql.internal.rollup.RollupSource;
import dev.millrace.sql.internal.rollup.RollupSource.KeyPart;
import dev.millrace.sql.internal.rollup.RollupSource.Measure;
import dev.millrace.sql.internal.rollup.RollupTable;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which columns of an automatic table make the key of its rollups, and which hold the numbers that they sum up. */
final class RollupLayout {
    /** Five columns for each fit in a row of any database. */
    static final int MAX_MEASURES = 128;

    private static final int MAX_KEY_BYTES = 1000;
    private static final int MAX_NAME_BYTES = SnakeCaseNames.MAX_BYTES - "_count".length();
    private static final Set<ColumnKind> NUMERIC = Set.of(ColumnKind.BIGINT, ColumnKind.DOUBLE, ColumnKind.DECIMAL);

    private final Dialect dialect;
    private final boolean byTopic;
    private final List<KeyPart> key = new ArrayList<>();
    private final List<Measure> measures = new ArrayList<>();
    private final List<String> conditions = new ArrayList<>();
    private final Map<String, Integer> partByColumn = new HashMap<>();
    private final Map<String, Integer> measureByColumn = new HashMap<>();
    private final List<String> leftOut = new ArrayList<>();
    private final RollupSource source;

    /** What one row brings to the rollups. */
    @SuppressWarnings("ArrayRecordComponent")
    record Sample(Instant time, List<@Nullable Object> key, int[] measures, double[] numbers) {
        void addTo(RollupFeed feed) {
            RollupFeed.SeriesFeed series = feed.series(key);
            for (int i = 0; i < measures.length; i++) {
                series.add(time, measures[i], numbers[i]);
            }
        }
    }

    RollupLayout(TableName table, Layout layout, Dialect dialect, TopicSelector topics, ShapeSettings shape) {
        this.dialect = dialect;
        this.byTopic = shape.key().isEmpty();
        Map<String, List<Slot>> slotsByPath = layout.payloadSlots().stream()
                .filter(slot -> slot.key() != null)
                .sorted(Comparator.comparingInt(Slot::position))
                .collect(Collectors.groupingBy(
                        slot -> Objects.requireNonNull(slot.key()), LinkedHashMap::new, Collectors.toList()));
        if (byTopic) {
            addPart(Stamp.TOPIC.column(), ColumnKind.TEXT);
        }
        List<String> levels = topics.names().stream()
                .filter(name -> !shape.columnNames().contains(name))
                .toList();
        // A topic's named levels make no further series, and are what users would ask by.
        for (String name : byTopic ? levels : shape.key()) {
            String path = PayloadKey.pathOfTop(levels.contains(name) ? "{" + name + "}" : Storable.text(name));
            for (Slot slot : Objects.requireNonNullElse(slotsByPath.remove(path), List.<Slot>of())) {
                if (slot.kind() != ColumnKind.JSON) {
                    addPart(slot.name(), slot.kind());
                }
            }
        }
        slotsByPath.values().stream()
                .filter(slots -> slots.stream().anyMatch(RollupLayout::isNumeric))
                .sorted(Comparator.comparingInt(slots -> slots.stream()
                        .filter(RollupLayout::isNumeric)
                        .findFirst()
                        .orElseThrow()
                        .position()))
                .forEach(this::addMeasure);
        this.source = new RollupSource(
                table,
                timeColumn(shape),
                seriesOf(shape),
                key,
                measures,
                conditions.isEmpty() ? "TRUE" : String.join(" AND ", conditions));
    }

    static String timeColumn(ShapeSettings shape) {
        return (shape.dates() ? Stamp.RECORD_TIME : Stamp.TIME).column();
    }

    static String seriesOf(ShapeSettings shape) {
        return shape.key().stream().sorted().collect(Collectors.joining(", "));
    }

    private static boolean isNumeric(Slot slot) {
        return NUMERIC.contains(slot.kind());
    }

    private void addPart(String column, ColumnKind kind) {
        String name = column.equals(RollupTable.TIME) ? column + SnakeCaseNames.SEPARATOR + 2 : column;
        String value = dialect.quote(column);
        partByColumn.put(column, key.size());
        key.add(new KeyPart(new Column(name, kind.sentAs()), value, kind == ColumnKind.DECIMAL, true));
        if (kind.sentAs() == SqlType.TEXT && kind != ColumnKind.DECIMAL) {
            conditions.add("coalesce(length(" + value + "), 0) <= " + MAX_KEY_BYTES);
        }
    }

    /** A field is one measure under its first column's name, in however many columns its numbers lie. */
    private void addMeasure(List<Slot> slots) {
        String first = slots.get(0).name();
        String name = SnakeCaseNames.shorten(first, MAX_NAME_BYTES);
        if (measures.size() == MAX_MEASURES
                || RollupTable.FIGURES.stream().anyMatch(figure -> partByColumn.containsKey(name + figure))) {
            leftOut.add(first);
            return;
        }
        List<String> values = new ArrayList<>();
        for (Slot slot : slots) {
            if (isNumeric(slot)) {
                measureByColumn.put(slot.name(), measures.size());
                values.add(asDouble(slot));
            }
        }
        measures.add(
                new Measure(name, values.size() == 1 ? values.get(0) : "coalesce(" + String.join(", ", values) + ")"));
    }

    /** PostgreSQL refuses to cast a decimal that no double comes near. */
    private String asDouble(Slot slot) {
        String column = dialect.quote(slot.name());
        return slot.kind() == ColumnKind.DECIMAL
                ? "CASE WHEN abs(" + column + ") < 1e-300 THEN 0 WHEN abs(" + column + ") < 1e300 THEN "
                        + dialect.asDouble(column) + " END"
                : dialect.asDouble(column);
    }

    RollupSource source() {
        return source;
    }

    /** The columns of numbers that no rollup has. */
    List<String> leftOut() {
        return leftOut;
    }

    /** The row's values have their columns. It throws {@link BadEntryException} if its key will not do. */
    Sample sampleOf(Row row) {
        if (row.record().key().stream().anyMatch(JsonValue.class::isInstance)) {
            throw new BadEntryException("its key holds an array or an object, where rollups need a single value");
        }
        @Nullable Object[] parts = new Object[key.size()];
        if (byTopic) {
            parts[0] = Stamp.TOPIC.valueOf(row);
        }
        int[] which = new int[row.cells().size()];
        double[] numbers = new double[which.length];
        int count = 0;
        for (Cell cell : row.cells()) {
            Slot slot = cell.slot;
            if (slot == null) {
                continue;
            }
            Integer measure = measureByColumn.get(slot.name());
            Integer part = measure == null ? partByColumn.get(slot.name()) : null;
            if (measure != null) {
                Object value = slot.type().convert(cell.value);
                which[count] = measure;
                numbers[count++] =
                        value instanceof Number number ? number.doubleValue() : Double.parseDouble(value.toString());
            } else if (part != null) {
                parts[part] = asCompared(slot.type().convert(cell.value));
            }
        }
        requireShort(parts);
        return new Sample(row.record().time(), Arrays.asList(parts), Arrays.copyOf(which, count), numbers);
    }

    /** Values that a database takes for the same must be one key here too. */
    private static Object asCompared(Object value) {
        if (value instanceof Instant time) {
            return time.truncatedTo(ChronoUnit.MICROS);
        }
        return value instanceof Double number ? (Object) (number + 0.0) : value;
    }

    private static void requireShort(@Nullable Object[] parts) {
        for (Object part : parts) {
            if (part instanceof String text
                    && text.length() > MAX_KEY_BYTES / 3
                    && Arrays.stream(parts)
                                    .mapToInt(each -> each instanceof String any ? any.getBytes(UTF_8).length : 0)
                                    .sum()
                            > MAX_KEY_BYTES) {
                throw new BadEntryException("its key is longer than " + MAX_KEY_BYTES + " bytes");
            }
        }
    }
}
