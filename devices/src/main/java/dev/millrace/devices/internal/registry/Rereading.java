package dev.millrace.devices.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.FilterSet;
import dev.millrace.core.internal.message.Message;
import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Format;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads one device's past messages, in order, with the configs that it has now. A config that holds only for its connection is
 * the exception: each birth among the messages takes its place.
 */
public final class Rereading {
    private final Formats formats;
    private final String id;
    private final Catalog present;
    private final Catalog reading;
    private final Known device;
    private final Map<String, String> remembered = new HashMap<>();
    private final Fact.@Nullable Config presentBirth;
    private final boolean remembers;
    private long bornAt = Long.MIN_VALUE;

    /** Takes what {@link Registry#factsOf} gave. */
    public Rereading(Formats formats, String id, List<FactChange> facts) {
        this.formats = formats;
        this.id = id;
        this.present = new Catalog(formats);
        this.reading = new Catalog(formats);
        facts.forEach(present::apply);
        facts.forEach(reading::apply);
        present.settle();
        this.device = requireNonNull(present.device(id));
        this.remembers = !device.remembered.isEmpty();
        this.presentBirth = device.configs.values().stream()
                .filter(Known.Described::isTransient)
                .map(Known.Described::config)
                .findAny()
                .orElse(null);
        if (presentBirth != null) {
            reading.set(presentBirth.key(), null);
        }
    }

    /** Whether what a message gives depends on those before it, which must then be read too. */
    public boolean needsThePast() {
        return remembers || presentBirth != null;
    }

    public boolean concerns(String topic) {
        return present.reads(topic) || id.equals(formats.deviceOf(topic));
    }

    /** Of the messages whose readings are not wanted, only these need be read. */
    public boolean leavesATrace(String topic) {
        return presentBirth == null
                ? remembers && concerns(topic)
                : topic.equals(presentBirth.origin().topic());
    }

    public List<DeviceReading> read(Message message) {
        if (presentBirth != null) {
            followBirths(presentBirth, message);
        }
        List<DeviceReading> readings = new ArrayList<>();
        Map<String, String> before = Map.copyOf(remembered);
        reading.decode(new Incoming(message), new Catalog.Reports() {
            @Override
            public Catalog.Receiver on(TopicReader reader) {
                return new Remembering(new RegistrySnapshot.Recording(reader, message.time(), readings), before);
            }

            @Override
            public Catalog.@Nullable Receiver onUnknown(Format.Recognised other) {
                return null;
            }
        });
        return readings;
    }

    private void followBirths(Fact.Config latest, Message message) {
        if (bornAt < latest.origin().time() && latest.origin().time() < message.time()) {
            use(latest);
        }
        Fact.Origin origin = Fact.Origin.of(message);
        boolean wasHeld = device.is(DeviceState.ACCEPTED) && !latest.origin().sameLogin(origin);
        if (!message.topic().equals(latest.origin().topic()) || wasHeld) {
            return;
        }
        try {
            Format format = formats.named(latest.slot().format());
            Format.Announcement birth = format.announcement(new Incoming(message));
            if (birth != null && birth.config() != null) {
                use(new Fact.Config(latest.slot(), id, birth.config(), 1, 1, latest.numbered(), origin));
            }
        } catch (MillraceException refused) {
            bornAt = message.time();
            reading.set(latest.key(), null);
        }
    }

    private void use(Fact.Config birth) {
        Description description =
                formats.named(birth.slot().format()).describe(birth.slot().name(), birth.text());
        reading.set(birth.key(), reading.item(birth, description));
        bornAt = birth.origin().time();
    }

    /**
     * Whether an old reading of the entity came from a message on one of these topics, given that they have its time. An
     * entity that has gone from the configs may have come from any. A birth's readings have times of their own.
     */
    public boolean accountsFor(String entity, Collection<String> topics) {
        if (presentBirth != null || topics.isEmpty() || device.learned.containsKey(entity)) {
            return false;
        }
        return device.declared().values().stream()
                .filter(declared -> declared.name().equals(entity))
                .findAny()
                .map(declared -> topics.stream().anyMatch(new FilterSet(List.of(declared.topic()))))
                .orElse(true);
    }

    /** Keeps what a decoder remembers here, where discovery keeps it in the journal. */
    private final class Remembering implements Catalog.Receiver {
        private final Findings recording;
        private final Map<String, String> before;

        Remembering(Findings recording, Map<String, String> before) {
            this.recording = recording;
            this.before = before;
        }

        @Override
        public void declared(String key, @Nullable ReadingValue value, Sample sample) {
            recording.declared(key, value, sample);
        }

        @Override
        public void found(String name, @Nullable String unit, @Nullable ReadingValue value) {
            recording.found(name, unit, value);
        }

        @Override
        public void remember(String routeKey, @Nullable String text) {
            remembered.compute(routeKey, (key, old) -> text);
        }

        @Override
        public @Nullable String recall(String routeKey) {
            return before.get(routeKey);
        }
    }
}
