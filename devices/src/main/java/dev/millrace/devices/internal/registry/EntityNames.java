package dev.millrace.devices.internal.registry;

import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Description.Entity;
import dev.millrace.devices.internal.registry.Fact.Slot;
import dev.millrace.devices.internal.registry.Known.Described;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Gives a device's entities names that differ. A name is all that tells them apart in {@code readings}, so each keeps
 * its own while it is announced, whatever becomes of the others.
 */
final class EntityNames {
    private final Map<String, String> keysByName = new HashMap<>();
    private final Map<String, Integer> lastNumbers = new HashMap<>();

    private EntityNames() {}

    /**
     * By key, the names of those entities of a new config that cannot have the one that they announce.
     *
     * @param configs the device's so far, including any that the new one replaces
     */
    static Map<String, String> numbered(Description description, Slot slot, Collection<Described> configs) {
        EntityNames names = new EntityNames();
        Map<List<String>, String> given = new HashMap<>();
        for (Described described : configs) {
            for (Entity entity : described.description().entities()) {
                String name = described.named(entity).name();
                given.put(List.of(entity.key(), entity.name()), name);
                if (!described.config().slot().equals(slot)) {
                    names.claim(name, entity);
                }
            }
        }
        Map<String, String> chosen = new HashMap<>();
        for (Entity entity : description.entities()) {
            String name = given.get(List.of(entity.key(), entity.name()));
            if (name != null && names.claim(name, entity)) {
                chosen.putIfAbsent(entity.key(), name);
            }
        }
        Map<String, String> numbered = new TreeMap<>();
        for (Entity entity : description.entities()) {
            String name = chosen.computeIfAbsent(entity.key(), key -> names.firstFree(entity));
            if (!name.equals(entity.name())) {
                numbered.put(entity.key(), name);
            }
        }
        return numbered;
    }

    private boolean claim(String name, Entity entity) {
        return keysByName.computeIfAbsent(name, free -> entity.key()).equals(entity.key());
    }

    private String firstFree(Entity entity) {
        String name = entity.name();
        while (!claim(name, entity)) {
            name = entity.name() + " (" + lastNumbers.merge(entity.name(), 2, (last, first) -> last + 1) + ")";
        }
        return name;
    }
}
