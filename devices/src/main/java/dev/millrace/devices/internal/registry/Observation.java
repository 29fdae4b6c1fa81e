package dev.millrace.devices.internal.registry;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Message;
import dev.millrace.devices.internal.format.Description.Entity;
import dev.millrace.devices.internal.format.Format.Recognised;
import dev.millrace.devices.internal.format.Report;
import dev.millrace.devices.internal.format.Report.Counter;
import dev.millrace.devices.internal.format.Report.Sample;
import dev.millrace.devices.internal.format.Value;
import dev.millrace.devices.internal.registry.Fact.Device;
import dev.millrace.devices.internal.registry.Fact.Learned;
import dev.millrace.devices.internal.registry.Fact.Origin;
import dev.millrace.devices.internal.registry.Status.Latest;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes one message's data into the registry: the devices and entities that it reveals, and their latest values. */
record Observation(
        Message message, Catalog catalog, Ledger ledger, Registry.Rebirths rebirths, Map<Report.Counter, Long> totals)
        implements Catalog.Reports {

    @Override
    public Report on(Reader reader) {
        return new DeviceReport(reader, null);
    }

    @Override
    public Report onUnknown(Recognised device) {
        return new DeviceReport(null, device);
    }

    private boolean admit(Fact fact) {
        try {
            ledger.put(fact);
            return true;
        } catch (InvalidInputException e) {
            ledger.refuse(fact.origin(), e);
            return false;
        }
    }

    private final class DeviceReport implements Report {
        private final @Nullable Reader reader;
        private @Nullable Known known;
        private @Nullable Recognised newcomer;

        DeviceReport(@Nullable Reader reader, @Nullable Recognised newcomer) {
            this.reader = reader;
            this.known = reader == null ? null : reader.device();
            this.newcomer = newcomer;
        }

        /** A topic that only looks like a device's makes none: its payload must say something too. */
        private @Nullable Known device() {
            if (newcomer != null) {
                admit(new Device(newcomer.deviceId(), newcomer.name(), DeviceState.DISCOVERED, Origin.of(message)));
                known = catalog.device(newcomer.deviceId());
                newcomer = null;
            }
            return known == null || known.is(DeviceState.IGNORED) ? null : known;
        }

        @Override
        public void declared(String key, @Nullable Value value, Sample sample) {
            Known device = device();
            if (device == null || reader == null || value == null || !sample.current()) {
                return;
            }
            Entity entity = reader.entity(key);
            if (entity != null) {
                show(device, reader.latest(entity), value, entity.unit(), sample.time());
            }
        }

        @Override
        public void found(String name, @Nullable String unit, @Nullable Value value) {
            Known device = value == null ? null : device();
            if (device != null
                    && value != null
                    && (device.learned.containsKey(name)
                            || admit(new Learned(device.id, name, unit, Origin.of(message))))) {
                show(device, device.status.of(name), value, unit, message.time());
            }
        }

        private void show(Known device, Latest latest, Value value, @Nullable String unit, long time) {
            latest.set(value, unit, time);
            device.status.lastSeen = message.time();
        }

        @Override
        public void online(String signal, boolean online) {
            Known device = device();
            if (device != null) {
                device.status.signals.put(signal, online);
            }
        }

        @Override
        public void failed(String key, String reason) {
            if (known != null) {
                known.status.of(key).failure = reason;
            }
        }

        @Override
        public void count(Counter counter) {
            Known device = counter == Counter.UNREADABLE_MESSAGES ? known : device();
            if (device != null) {
                device.status.counters.merge(counter, 1L, Long::sum);
                totals.merge(counter, 1L, Long::sum);
            }
        }

        @Override
        public void needsRebirth(String topic, byte[] payload) {
            if (device() != null) {
                rebirths.request(topic, payload, message.time());
            }
        }
    }
}
