package dev.millrace.devices.internal.registry;

import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Description.Entity;
import dev.millrace.devices.internal.format.Description.Identity;
import dev.millrace.devices.internal.format.Description.Route;
import dev.millrace.devices.internal.registry.DeviceStatus.Latest;
import dev.millrace.devices.internal.registry.Fact.Config;
import dev.millrace.devices.internal.registry.Fact.Device;
import dev.millrace.devices.internal.registry.Fact.Held;
import dev.millrace.devices.internal.registry.Fact.Learned;
import dev.millrace.devices.internal.registry.Fact.Remembered;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The facts about one device, put together. The result does not depend on the order in which they came. */
final class Known {
    record Described(Config config, Description description, boolean isTransient) {
        /** One of its entities, under the name that it was given. */
        Entity named(Entity entity) {
            String name = config.numbered().get(entity.key());
            return name == null
                    ? entity
                    : new Entity(
                            entity.key(), name, entity.unit(), entity.topic(), entity.problem(), entity.formerKey());
        }
    }

    final String id;
    final Map<String, Described> configs = new HashMap<>();
    final Map<String, Learned> learned = new HashMap<>();
    final Map<String, Held> held = new TreeMap<>();
    final Map<String, Remembered> remembered = new HashMap<>();
    final DeviceStatus status = new DeviceStatus();

    private @Nullable Device device;
    private @Nullable DeviceState state;
    private @Nullable String announcedName;
    private Identity identity;
    private Map<String, Entity> declared = Map.of();
    private List<TopicReader> readers = List.of();
    private List<Described> lastConfigs = List.of();

    Known(String id) {
        this.id = id;
        this.identity = new Identity(id, null, null, null);
    }

    /** Whether the other id is of the same format. */
    boolean sharesFormatWith(String otherId) {
        return id.regionMatches(0, otherId, 0, id.indexOf(':') + 1);
    }

    Device device() {
        return Objects.requireNonNull(device);
    }

    /** False once it is forgotten, while its other facts are being removed. */
    boolean exists() {
        return device != null;
    }

    void set(@Nullable Device device) {
        this.device = device;
        state = device == null ? null : device.state();
    }

    Identity identity() {
        return identity;
    }

    String name() {
        return announcedName != null ? announcedName : device().name();
    }

    boolean is(DeviceState state) {
        return this.state == state;
    }

    boolean hasOnlyItsState() {
        return configs.isEmpty() && learned.isEmpty() && held.isEmpty();
    }

    /** By key, under names that differ. */
    Map<String, Entity> declared() {
        return declared;
    }

    List<TopicReader> readers() {
        return readers;
    }

    @Nullable
    String recall(String routeKey) {
        Remembered fact = remembered.get(routeKey);
        return fact == null ? null : fact.text();
    }

    /** What it remembers for routes and entities that it no longer has. */
    List<Remembered> outdated() {
        Set<String> routed = remembered.isEmpty() ? Set.of() : routeKeys(List.copyOf(configs.values()));
        return remembered.values().stream()
                .filter(fact -> !routed.contains(fact.routeKey()) && !learned.containsKey(fact.routeKey()))
                .toList();
    }

    /** To be called once the configs have changed. */
    void assemble() {
        List<Described> ordered = new ArrayList<>(configs.values());
        ordered.sort(Comparator.comparingLong(described -> described.config().changed()));
        identity = new Identity(id, null, null, null);
        ordered.forEach(described -> identify(described.description().identity()));
        announcedName = identity.name();

        ordered.sort(Comparator.comparingLong(described -> described.config().joined()));
        Map<String, Entity> before = declared;
        declared = new LinkedHashMap<>();
        for (Described described : ordered) {
            for (Entity entity : described.description().entities()) {
                declared.computeIfAbsent(entity.key(), key -> described.named(entity));
            }
        }
        status.keepValues(key -> learned.containsKey(key)
                || (declared.containsKey(key) && declared.get(key).equals(before.get(key))));
        route(ordered);
        dropUnroutedSignals(ordered);
    }

    /** Nothing would ever clear them. With no config at all, the device may be about to announce itself again. */
    private void dropUnroutedSignals(List<Described> now) {
        if (now.isEmpty()) {
            return;
        }
        if (!status.signals.isEmpty()) {
            Set<String> ended = routeKeys(lastConfigs);
            ended.removeAll(routeKeys(now));
            status.signals.keySet().removeAll(ended);
        }
        lastConfigs = now;
    }

    private static Set<String> routeKeys(List<Described> configs) {
        Set<String> keys = new HashSet<>();
        configs.forEach(described -> described.description().routes().forEach(route -> keys.add(route.key())));
        return keys;
    }

    private void route(List<Described> ordered) {
        readers = new ArrayList<>();
        Set<List<String>> routed = new HashSet<>();
        Set<String> read = ordered.stream()
                .flatMap(described -> described.description().routes().stream())
                .filter(Route::reads)
                .map(Route::topic)
                .collect(Collectors.toSet());
        for (Described described : ordered) {
            for (Route route : described.description().routes()) {
                if ((route.reads() || !read.contains(route.topic()))
                        && routed.add(List.of(route.topic(), route.key()))) {
                    Fact.Origin onlyFrom = described.isTransient() || route.supplements()
                            ? described.config().origin()
                            : null;
                    Entity own = declared.get(route.key());
                    Latest latest = own == null ? null : status.of(own.key());
                    readers.add(new TopicReader(
                            this,
                            readers.size(),
                            route.topic(),
                            route.filter(),
                            route.decoder(),
                            onlyFrom,
                            own,
                            latest));
                }
            }
        }
    }

    private void identify(Identity later) {
        identity = new Identity(
                id,
                later.name() != null ? later.name() : identity.name(),
                later.manufacturer() != null ? later.manufacturer() : identity.manufacturer(),
                later.model() != null ? later.model() : identity.model());
    }
}
