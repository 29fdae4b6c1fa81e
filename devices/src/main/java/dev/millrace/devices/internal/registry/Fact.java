package dev.millrace.devices.internal.registry;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_EMPTY;
import static com.fasterxml.jackson.annotation.JsonTypeInfo.Id.SIMPLE_NAME;
import static com.fasterxml.jackson.annotation.Nulls.AS_EMPTY;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.millrace.core.internal.message.Message;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One thing that the registry knows. Facts are stored as JSON, so the names of these records and their parts stay. */
@JsonTypeInfo(use = SIMPLE_NAME, property = "kind")
sealed interface Fact {
    /** A fact replaces the earlier one with the same key. */
    String key();

    /** Who caused it, and whose limits it counts against. */
    Origin origin();

    /** The login is null for an anonymous client. */
    record Origin(@Nullable String login, @Nullable String clientId, String topic, long time) {
        static Origin of(Message message) {
            return new Origin(message.client().username(), message.client().id(), message.topic(), message.time());
        }

        boolean sameLogin(Origin other) {
            return Objects.equals(login, other.login);
        }

        boolean sameClient(Origin other) {
            return sameLogin(other) && Objects.equals(clientId, other.clientId);
        }
    }

    /** Where a config goes: one replaces the other in the same slot. */
    record Slot(String format, String name) {
        String key() {
            return "config " + format + " " + name;
        }
    }

    /** Its name is used until a config gives a better one. */
    record Device(String id, String name, DeviceState state, Origin origin) implements Fact {
        @Override
        public String key() {
            return "device " + id;
        }
    }

    /**
     * A config in force.
     *
     * @param joined among its device's configs, the earlier keeps an entity that two of them declare
     * @param changed among its device's configs, the later names the device
     * @param numbered by key, the names of its entities whose own was taken
     */
    record Config(
            Slot slot,
            String deviceId,
            String text,
            long joined,
            long changed,

            @JsonInclude(NON_EMPTY) @JsonSetter(nulls = AS_EMPTY)
            Map<String, String> numbered,

            Origin origin)
            implements Fact {
        @Override
        public String key() {
            return slot.key();
        }
    }

    /**
     * A change to an accepted device that waits for a person.
     *
     * @param text null for a removal
     */
    record Held(Slot slot, String deviceId, @Nullable String text, Origin origin) implements Fact {
        static String key(Slot slot, Origin origin) {
            String login = Objects.requireNonNullElse(origin.login(), "");
            return "held " + login.length() + " " + login + " " + slot.key();
        }

        @Override
        public String key() {
            return key(slot, origin);
        }
    }

    /** An entity that no config declares, and that was first seen in data. */
    record Learned(String deviceId, String name, @Nullable String unit, Origin origin) implements Fact {
        @Override
        public String key() {
            return "entity " + deviceId + " " + name;
        }
    }

    /** What a decoder keeps from one message for later ones. */
    record Remembered(String deviceId, String routeKey, String text, Origin origin) implements Fact {
        static String key(String deviceId, String routeKey) {
            return "remembered " + deviceId + " " + routeKey;
        }

        @Override
        public String key() {
            return key(deviceId, routeKey);
        }
    }

    /**
     * The name of a series whose entity was removed or renamed. Only that entity gets it again.
     *
     * @param announced the name that the entity asked for
     */
    record Retired(String deviceId, String name, String entityKey, String announced, Origin origin) implements Fact {
        @Override
        public String key() {
            return "retired " + deviceId + " " + name;
        }
    }

    record Problem(String reason, Origin origin) implements Fact {
        static String key(String topic) {
            return "problem " + topic;
        }

        @Override
        public String key() {
            return key(origin.topic());
        }
    }
}
