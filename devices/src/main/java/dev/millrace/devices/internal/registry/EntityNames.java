package dev.millrace.devices.internal.registry;

import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Description.Entity;
import dev.millrace.devices.internal.registry.Fact.Retired;
import dev.millrace.devices.internal.registry.Known.Described;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Gives a device's entities names that differ. A name is all that tells them apart in {@code readings}, so each keeps
 * its own, whatever becomes of the others, and none takes that of one which is gone.
 */
final class EntityNames {
    private final Map<String, String> keysByName = new HashMap<>();
    private final Map<String, Integer> lastNumbers = new HashMap<>();

    private final String deviceId;
    private final RetiredNames retired;

    private EntityNames(String deviceId, RetiredNames retired) {
        this.deviceId = deviceId;
        this.retired = retired;
    }

    /**
     * By key, the names of those entities of a new config that cannot have the one that they announce.
     *
     * @param configs the device's so far, including any that the new one replaces
     */
    static Map<String, String> numbered(Description description, Collection<Described> configs, RetiredNames retired) {
        EntityNames names = new EntityNames(description.identity().id(), retired);
        Map<List<String>, String> given = new HashMap<>();
        for (Described described : configs) {
            for (Entity entity : described.description().entities()) {
                String name = described.named(entity).name();
                given.put(List.of(entity.key(), entity.name()), name);
                names.keysByName.putIfAbsent(name, entity.key());
            }
        }
        Map<String, String> chosen = new HashMap<>();
        for (Entity entity : description.entities()) {
            String name = names.earlier(entity.key(), entity, given);
            if (name == null && entity.formerKey() != null) {
                name = names.earlier(entity.formerKey(), entity, given);
            }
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

    private @Nullable String earlier(String key, Entity entity, Map<List<String>, String> given) {
        Retired gone = retired.of(deviceId, key, entity.name());
        return given.getOrDefault(List.of(key, entity.name()), gone == null ? null : gone.name());
    }

    private boolean claim(String name, Entity entity) {
        Retired gone = retired.named(deviceId, name);
        String owner = keysByName.getOrDefault(name, gone == null ? entity.key() : gone.entityKey());
        boolean own = owner.equals(entity.key()) || owner.equals(entity.formerKey());
        if (own) {
            keysByName.put(name, entity.key());
        }
        return own;
    }

    private String firstFree(Entity entity) {
        String name = entity.name();
        while (!claim(name, entity)) {
            name = entity.name() + " (" + lastNumbers.merge(entity.name(), 2, (last, first) -> last + 1) + ")";
        }
        return name;
    }
}
