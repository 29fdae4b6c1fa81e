package dev.millrace.server.internal.devices;

import static dev.millrace.sql.internal.history.LatestReadings.DEVICE_ID;
import static dev.millrace.sql.internal.history.LatestReadings.ENTITY;
import static dev.millrace.sql.internal.history.LatestReadings.TEXT;
import static dev.millrace.sql.internal.history.LatestReadings.TIME;
import static dev.millrace.sql.internal.history.LatestReadings.UNIT;
import static dev.millrace.sql.internal.history.LatestReadings.VALUE;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.devices.internal.registry.DeviceView;
import dev.millrace.devices.internal.registry.DeviceView.EntityView;
import dev.millrace.server.internal.integrations.History;
import dev.millrace.sql.internal.history.ReadingSummaries;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the entities that have not been heard since the start their values from {@code latest_readings}. It asks each time, and so
 * follows whatever changes that table. The devices are shown all the same while history's database is slow or down.
 */
final class LastReadings {
    private static final Logger LOG = LoggerFactory.getLogger(LastReadings.class);
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final History history;

    /** While it is under way, no other is started. */
    private volatile CompletableFuture<?> overdue = CompletableFuture.completedFuture(null);

    LastReadings(History history) {
        this.history = history;
    }

    List<DeviceView> complete(List<DeviceView> devices) {
        List<String> ids = devices.stream()
                .filter(device -> device.entities().stream().anyMatch(entity -> entity.time() == null))
                .map(DeviceView::id)
                .toList();
        if (ids.isEmpty() || !history.settings().enabled() || !overdue.isDone()) {
            return devices;
        }
        Map<List<@Nullable Object>, @Nullable Object[]> stored = new HashMap<>();
        read(ids).forEach(row -> stored.put(Arrays.asList(row[DEVICE_ID], row[ENTITY]), row));
        return devices.stream().map(device -> complete(device, stored)).toList();
    }

    private List<@Nullable Object[]> read(List<String> ids) {
        CompletableFuture<List<@Nullable Object[]>> query = CompletableFuture.supplyAsync(
                () -> history.read(session -> ReadingSummaries.latestOf(session, ids)),
                task -> DaemonThreads.start("latest-readings", task));
        return query.copy()
                .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(failure -> {
                    LOG.debug("Cannot read latest_readings", failure);
                    overdue = query;
                    return List.of();
                })
                .join();
    }

    private static DeviceView complete(DeviceView device, Map<List<@Nullable Object>, @Nullable Object[]> stored) {
        List<EntityView> entities = new ArrayList<>();
        for (EntityView entity : device.entities()) {
            @Nullable
            Object[] row = entity.time() == null ? stored.get(Arrays.asList(device.id(), entity.name())) : null;
            entities.add(
                    row == null
                            ? entity
                            : new EntityView(
                                    entity.name(),
                                    (String) row[UNIT],
                                    entity.topic(),
                                    entity.problem(),
                                    row[VALUE] instanceof Double value && Double.isFinite(value) ? value : null,
                                    (String) row[TEXT],
                                    (Instant) row[TIME]));
        }
        Instant lastSeen = device.lastSeen() != null
                ? device.lastSeen()
                : entities.stream()
                        .flatMap(entity -> Stream.ofNullable(entity.time()))
                        .max(Comparator.naturalOrder())
                        .orElse(null);
        return new DeviceView(
                device.id(),
                device.name(),
                device.format(),
                device.manufacturer(),
                device.model(),
                device.state(),
                device.announcedBy(),
                device.clientId(),
                device.online(),
                lastSeen,
                device.counters(),
                device.review(),
                entities,
                device.problems(),
                device.unread(),
                device.configs());
    }
}
