package dev.millrace.core.internal.destination;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The node that a target works in, with the parts of it that a destination may use but not depend on. */
public final class HostNode {
    private final String name;
    private final String brokerId;
    private final Map<Class<?>, Supplier<?>> parts;

    /** One with no parts. Unlike its name, no other node has the id of its broker. */
    public HostNode(String name, String brokerId) {
        this(name, brokerId, Map.of());
    }

    private HostNode(String name, String brokerId, Map<Class<?>, Supplier<?>> parts) {
        this.name = name;
        this.brokerId = brokerId;
        this.parts = parts;
    }

    public <T> HostNode with(Class<T> type, Supplier<? extends T> part) {
        Map<Class<?>, Supplier<?>> more = new HashMap<>(parts);
        more.put(type, part);
        return new HostNode(name, brokerId, more);
    }

    public String name() {
        return name;
    }

    public String brokerId() {
        return brokerId;
    }

    /** Null where there is none. Asking may start the part, so it is not for validation. */
    public <T> @Nullable T part(Class<T> type) {
        Supplier<?> part = parts.get(type);
        return part == null ? null : type.cast(part.get());
    }
}
