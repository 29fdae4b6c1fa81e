package dev.millrace.devices.internal.registry;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Format;
import dev.millrace.devices.internal.format.Format.Announcement;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.Names;
import dev.millrace.devices.internal.registry.Catalog.Item;
import dev.millrace.devices.internal.registry.Fact.Config;
import dev.millrace.devices.internal.registry.Fact.Device;
import dev.millrace.devices.internal.registry.Fact.Held;
import dev.millrace.devices.internal.registry.Fact.Origin;
import dev.millrace.devices.internal.registry.Fact.Problem;
import dev.millrace.devices.internal.registry.Fact.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whether a config takes effect, waits for a person, or is refused. */
final class Announcements {
    private static final Logger LOG = LoggerFactory.getLogger(Announcements.class);

    private final Formats formats;
    private final Catalog catalog;
    private final Ledger ledger;

    Announcements(Formats formats, Catalog catalog, Ledger ledger) {
        this.formats = formats;
        this.catalog = catalog;
        this.ledger = ledger;
    }

    void receive(Format format, Incoming incoming, Origin origin) {
        try {
            Names.checked(incoming.topic());
            Announcement announcement = format.announcement(incoming);
            if (announcement != null
                    && (announcement.onlyFor() == null || catalog.device(announcement.onlyFor()) != null)) {
                propose(new Slot(format.name(), announcement.key()), announcement.config(), origin, null);
            }
            ledger.remove(Problem.key(origin.topic()));
        } catch (RuntimeException e) {
            ledger.refuse(origin, e);
            if (format.configsAreTransient()
                    && catalog.fact(new Slot(format.name(), origin.topic()).key()) instanceof Config outdated
                    && outdated.origin().sameLogin(origin)) {
                ledger.remove(outdated.key());
            }
        }
    }

    /** It may be held once more, if it also takes a config from a second accepted device. */
    void approve(Held held) {
        ledger.remove(held.key());
        try {
            propose(held.slot(), held.text(), held.origin(), held.deviceId());
        } catch (InvalidInputException e) {
            ledger.refuse(held.origin(), e);
        }
    }

    /** @param approved the device for which a person has allowed this change */
    private void propose(Slot slot, @Nullable String text, Origin origin, @Nullable String approved) {
        Config old = catalog.fact(slot.key()) instanceof Config config ? config : null;
        Description description =
                text == null ? null : formats.named(slot.format()).describe(slot.name(), text);
        Known losing = old == null ? null : catalog.device(old.deviceId());
        Known gaining = description == null
                ? null
                : catalog.device(description.identity().id());
        for (Known device : new Known[] {losing, gaining}) {
            if (device != null && !device.id.equals(approved) && guards(device, old, origin)) {
                hold(new Held(slot, device.id, text, origin), device);
                return;
            }
        }
        if (text == null || description == null) {
            ledger.remove(slot.key());
        } else {
            ledger.put(accept(slot, text, description, origin, old, approved));
        }
        ledger.remove(Held.key(slot, origin));
        // A decision outlives the configs, or removing them would be a way to shake it off.
        if (losing != null && losing.is(DeviceState.DISCOVERED) && losing.hasOnlyItsState()) {
            ledger.remove(losing.device().key());
        }
    }

    /** A login may change its own device, and its own config in a device that was accepted with it. */
    private static boolean guards(Known device, @Nullable Config old, Origin origin) {
        boolean ownConfig =
                old != null && old.deviceId().equals(device.id) && old.origin().sameLogin(origin);
        return device.is(DeviceState.ACCEPTED) && !device.device().origin().sameLogin(origin) && !ownConfig;
    }

    private void hold(Held held, Known device) {
        if (catalog.fact(held.key()) instanceof Held same
                && Objects.equals(same.text(), held.text())
                && same.deviceId().equals(held.deviceId())) {
            return;
        }
        ledger.put(held);
        LOG.warn(
                "The login {} tried to {} {} of the device {}, which belongs to the login {}. The change is held for"
                        + " review, and the accepted config stays in force.",
                quote(held.origin().login()),
                held.text() == null ? "remove" : "announce",
                quote(held.origin().topic()),
                device.id,
                quote(device.device().origin().login()));
    }

    /** The facts that put a config in force; none if it already is. */
    private List<Item> accept(
            Slot slot,
            String text,
            Description description,
            Origin origin,
            @Nullable Config old,
            @Nullable String approved) {
        String id = description.identity().id();
        Known known = catalog.device(id);
        List<Item> items = new ArrayList<>();
        if (known == null) {
            items.add(catalog.item(
                    new Device(id, id.substring(id.indexOf(':') + 1), DeviceState.DISCOVERED, origin), null));
        } else {
            Device device = known.device();
            boolean owns = !known.is(DeviceState.ACCEPTED)
                    || id.equals(approved)
                    || device.origin().sameLogin(origin);
            if (owns && !device.origin().sameClient(origin)) {
                items.add(catalog.item(new Device(id, device.name(), device.state(), origin), null));
            }
        }
        if (old == null || !old.text().equals(text) || !old.origin().sameClient(origin)) {
            long next = known == null
                    ? 1
                    : 1
                            + known.configs.values().stream()
                                    .mapToLong(described -> described.config().changed())
                                    .max()
                                    .orElse(0);
            long joined = old != null && old.deviceId().equals(id) ? old.joined() : next;
            Map<String, String> numbered =
                    EntityNames.numbered(description, slot, known == null ? List.of() : known.configs.values());
            items.add(catalog.item(new Config(slot, id, text, joined, next, numbered, origin), description));
        }
        return items;
    }
}
