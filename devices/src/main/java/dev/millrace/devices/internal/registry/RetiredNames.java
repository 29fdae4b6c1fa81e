package dev.millrace.devices.internal.registry;

import dev.millrace.devices.internal.registry.Fact.Origin;
import dev.millrace.devices.internal.registry.Fact.Retired;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the names that are kept for entities which are gone. They outlive their device, as its readings do. */
final class RetiredNames {
    private final Map<List<String>, Retired> byName = new HashMap<>();
    private final Map<List<String>, Retired> byEntity = new HashMap<>();
    private final Map<@Nullable String, Set<Retired>> byLogin = new HashMap<>();

    void index(Retired retired, boolean present) {
        byName.compute(List.of(retired.deviceId(), retired.name()), (key, old) -> present ? retired : null);
        byEntity.compute(
                List.of(retired.deviceId(), retired.entityKey(), retired.announced()),
                (key, old) -> present ? retired : null);
        Set<Retired> own = byLogin.computeIfAbsent(retired.origin().login(), first -> new LinkedHashSet<>());
        if (present) {
            own.add(retired);
        } else {
            own.remove(retired);
        }
    }

    @Nullable
    Retired named(String deviceId, String name) {
        return byName.get(List.of(deviceId, name));
    }

    @Nullable
    Retired of(String deviceId, String entityKey, String announced) {
        return byEntity.get(List.of(deviceId, entityKey, announced));
    }

    @Nullable
    Retired oldestOf(Origin origin) {
        Set<Retired> own = byLogin.getOrDefault(origin.login(), Set.of());
        return own.isEmpty() ? null : own.iterator().next();
    }
}
