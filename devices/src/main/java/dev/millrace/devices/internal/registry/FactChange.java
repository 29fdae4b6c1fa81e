package dev.millrace.devices.internal.registry;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * A step in the registry's history.
 *
 * @param sequence counts the changes from 1; offsets never fall as it rises
 * @param offset the change holds for the message at this offset of the log, and for those after it
 * @param fact JSON, or null if the key's fact was removed
 */
public record FactChange(
        long sequence, long offset, String key, @Nullable String fact) {
    private static final JsonMapper MAPPER = new JsonMapper();

    static FactChange of(long sequence, long offset, String key, @Nullable Fact fact) {
        return new FactChange(sequence, offset, key, fact == null ? null : MAPPER.writeValueAsString(fact));
    }

    @Nullable
    Fact decoded() {
        return fact == null ? null : MAPPER.readValue(fact, Fact.class);
    }
}
