package dev.millrace.server.internal.repair;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.Recent;
import dev.millrace.devices.internal.registry.DeviceReading;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.history.ReadingSummaries;
import dev.millrace.sql.internal.schema.BuiltInTables;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts a device's new readings in the place of its old ones. A reading does not name its message, so they are paired by time and
 * entity. An old one without a partner goes only if its message is known to have been read.
 */
final class ReadingSwap {
    private static final int TIMES_AT_A_TIME = 500;

    /** Two messages can give readings of one entity and time only if those have times of their own, and then lie close. */
    private static final int REMEMBERED = 50_000;

    private static final String AT = HistorySlices.DURING + " AND device_id = ?";

    private final String device;
    private final BiPredicate<String, Collection<String>> accountsFor;
    private final RepairTally tally;

    /** How many rows of each content earlier batches have made, which a later one must leave alone. */
    private final Map<String, Integer> settled = Recent.map(REMEMBERED);

    /** See {@link Rereading#accountsFor}. */
    ReadingSwap(String device, BiPredicate<String, Collection<String>> accountsFor, RepairTally tally) {
        this.device = device;
        this.accountsFor = accountsFor;
        this.tally = tally;
    }

    /** Takes the topics of the messages that were read, by their time. Returns whether any row changed. */
    boolean apply(Session session, List<DeviceReading> made, Map<Long, Set<String>> topicsByTime) throws SQLException {
        ReadingSummaries summaries = ReadingSummaries.lock(session);
        NavigableMap<Long, List<DeviceReading>> byTime = new TreeMap<>();
        topicsByTime.keySet().forEach(time -> byTime.put(time, new ArrayList<>()));
        made.forEach(reading -> byTime.computeIfAbsent(reading.time(), time -> new ArrayList<>())
                .add(reading));
        NavigableSet<Long> changed = new TreeSet<>();
        List<Long> times = List.copyOf(byTime.keySet());
        for (int first = 0; first < times.size(); first += TIMES_AT_A_TIME) {
            List<Long> some = times.subList(first, Math.min(times.size(), first + TIMES_AT_A_TIME));
            Map<Long, List<DeviceReading>> stored = stored(session, some);
            NavigableMap<Long, List<DeviceReading>> wanted = new TreeMap<>();
            for (long time : some) {
                swap(
                                stored.getOrDefault(time, List.of()),
                                requireNonNull(byTime.get(time)),
                                topicsByTime.getOrDefault(time, Set.of()))
                        .ifPresent(rows -> wanted.put(time, rows));
            }
            if (!wanted.isEmpty()) {
                replace(session, wanted);
                changed.addAll(wanted.keySet());
            }
        }
        if (!changed.isEmpty()) {
            tally.add(
                    RepairTally.Count.BUCKETS_LEFT,
                    summaries.rebuild(
                            device, Instant.ofEpochMilli(changed.first()), Instant.ofEpochMilli(changed.last() + 1)));
        }
        return !changed.isEmpty();
    }

    /** All the rows that one time is to have, unless it has just those. */
    private Optional<List<DeviceReading>> swap(
            List<DeviceReading> stored, List<DeviceReading> made, Set<String> topics) {
        List<DeviceReading> rows = new ArrayList<>();
        Map<String, Deque<DeviceReading>> unpaired = new LinkedHashMap<>();
        Map<String, Integer> seen = new HashMap<>();
        for (DeviceReading old : stored) {
            if (seen.merge(content(old), 1, Integer::sum) <= settled.getOrDefault(content(old), 0)) {
                rows.add(old);
            } else {
                unpaired.computeIfAbsent(old.entity(), entity -> new ArrayDeque<>())
                        .add(old);
            }
        }
        List<DeviceReading> fresh = new ArrayList<>();
        for (DeviceReading reading : made) {
            settled.merge(content(reading), 1, Integer::sum);
            Deque<DeviceReading> candidates = unpaired.getOrDefault(reading.entity(), new ArrayDeque<>());
            Optional<DeviceReading> same = candidates.stream()
                    .filter(old -> content(old).equals(content(reading)))
                    .findFirst();
            same.ifPresent(candidates::remove);
            (same.isPresent() ? rows : fresh).add(same.orElse(reading));
        }
        tally.add(RepairTally.Count.UNCHANGED, (long) made.size() - fresh.size());
        for (DeviceReading reading : fresh) {
            boolean replaces =
                    unpaired.getOrDefault(reading.entity(), new ArrayDeque<>()).poll() != null;
            tally.add(replaces ? RepairTally.Count.REPLACED : RepairTally.Count.ADDED, 1);
            rows.add(reading);
        }
        unpaired.forEach((entity, left) -> {
            if (!left.isEmpty() && accountsFor.test(entity, topics)) {
                tally.add(RepairTally.Count.REMOVED, left.size());
            } else {
                rows.addAll(left);
            }
        });
        return fresh.isEmpty() && rows.size() == stored.size() ? Optional.empty() : Optional.of(rows);
    }

    /** A digest, so that what is remembered is small. Adding zero drops the sign of a zero, as some databases do. */
    private static String content(DeviceReading reading) {
        Double value = reading.value() == null ? null : reading.value() + 0.0;
        String all = reading.time() + "\0" + reading.entity() + "\0" + value + "\0"
                + Optional.ofNullable(reading.text()) + "\0" + Optional.ofNullable(reading.unit());
        return UUID.nameUUIDFromBytes(all.getBytes(UTF_8)).toString();
    }

    private Map<Long, List<DeviceReading>> stored(Session session, List<Long> times) throws SQLException {
        TableAccess access = TableAccess.of(session, BuiltInTables.READINGS.name());
        return session
                .query(
                        "SELECT time, device, entity, r.value, r.text, unit FROM "
                                + session.sql(BuiltInTables.READINGS.name()) + " AS r" + AT
                                + HistorySlices.among("time", times),
                        row -> new DeviceReading(
                                requireNonNull(access.time(row, 1)).toEpochMilli(),
                                device,
                                row.getString(2),
                                row.getString(3),
                                row.getObject(4) == null ? null : row.getDouble(4),
                                row.getString(5),
                                row.getString(6)),
                        arguments(times))
                .stream()
                .collect(Collectors.groupingBy(DeviceReading::time));
    }

    private void replace(Session session, NavigableMap<Long, List<DeviceReading>> wanted) throws SQLException {
        List<Long> times = List.copyOf(wanted.keySet());
        TableName readings = BuiltInTables.READINGS.name();
        TableAccess.of(session, readings)
                .changeRows(
                        "DELETE FROM " + session.sql(readings) + AT + HistorySlices.among("time", times),
                        arguments(times));
        List<@Nullable Object[]> rows = new ArrayList<>();
        wanted.values().forEach(some -> some.forEach(reading -> rows.add(reading.row())));
        if (!rows.isEmpty()) {
            session.insert(BuiltInTables.READINGS, rows);
        }
    }

    /** The times are in order. */
    private Object[] arguments(List<Long> times) {
        return new HistorySlices.Slice(times.get(0), times.get(times.size() - 1) + 1)
                .with(Stream.concat(Stream.of(device), times.stream().map(Instant::ofEpochMilli))
                        .toList());
    }
}
