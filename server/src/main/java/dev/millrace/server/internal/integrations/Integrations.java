package dev.millrace.server.internal.integrations;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.ConflictException;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.integrations.Definition.Home;
import dev.millrace.server.internal.integrations.IntegrationStore.Progress;
import dev.millrace.server.internal.integrations.IntegrationStore.Stored;
import dev.millrace.server.internal.metrics.Samples;
import dev.millrace.server.internal.store.ControlStore;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** All of a node's integrations, from the file, from the API and built in. */
public final class Integrations implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Integrations.class);
    private static final int MAX_INTEGRATIONS = 1000;
    private static final Duration SAVE_INTERVAL = Duration.ofSeconds(1);
    private static final Duration CATCH_UP_LIMIT = Duration.ofSeconds(15);

    private final Services services;
    private final NavigableMap<String, Integration> byName = new ConcurrentSkipListMap<>();
    private final Periodic saving;

    /** Brings the stored integrations in line with those that the file and Millrace itself declare. */
    public Integrations(
            List<Definition> declared, ControlStore store, BrokerNode broker, Planner planner, InstantSource clock) {
        services = new Services(broker, planner, new IntegrationStore(store), clock);
        store.transaction(() -> load(declared));
        saving = new Periodic(
                "store the integrations' positions",
                SAVE_INTERVAL,
                () -> byName.values().forEach(Integration::save));
    }

    private void load(List<Definition> declared) {
        Map<String, Definition> unseen = new LinkedHashMap<>();
        declared.forEach(definition -> unseen.put(definition.name(), definition));
        for (Stored stored : services.store().all()) {
            Definition was = stored.definition();
            Definition now = Objects.requireNonNullElseGet(unseen.remove(was.name()), () -> undeclared(was));
            Progress progress = services.redefine(stored.id(), was, now, stored.progress());
            Integration integration = new Integration(new Stored(stored.id(), now, progress), services);
            byName.put(now.name(), integration);
            if (now.home() == Home.REMOVED_FROM_FILE && was.home() == Home.FILE) {
                integration.diary().add("notice", "it is no longer in the settings file, so it is disabled");
            } else if (now.home() != was.home()
                    || !now.settings()
                            .toJsonWithoutSecrets()
                            .equals(was.settings().toJsonWithoutSecrets())) {
                integration.diary().add("updated", "updated from the settings");
            }
        }
        // History that was never on has no place in the log to keep.
        unseen.values().stream()
                .filter(definition -> definition.isEnabled() || definition.home() != Home.BUILT_IN)
                .forEach(this::register);
    }

    private static Definition undeclared(Definition stored) {
        return stored.home() == Home.FILE ? new Definition(stored.settings(), Home.REMOVED_FROM_FILE, null) : stored;
    }

    /** Its id and its start are on disk before anything else happens, whether or not its destination is up. */
    private Integration register(Definition definition) {
        Stored stored = new Stored(
                UUID.randomUUID().toString(), definition, new Progress(services.startOf(definition.settings()), 0, 0));
        services.store().save(stored.id(), definition, stored.progress());
        Integration integration = new Integration(stored, services);
        byName.put(definition.name(), integration);
        integration.diary().add("created", "created");
        return integration;
    }

    /** Returns once each one holds its place in the log. */
    public void start() {
        byName.values().forEach(Integration::start);
    }

    Planner planner() {
        return services.planner();
    }

    /** In order of name. */
    Collection<Integration> after(@Nullable String name) {
        return (name == null ? byName : byName.tailMap(name, false)).values();
    }

    Optional<Integration> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    Integration get(String name) {
        return find(name)
                .orElseThrow(() -> new NotFoundException("There is no integration named " + quote(name) + "."));
    }

    synchronized Integration create(JsonNode request) {
        IntegrationSettings settings = planner().read(Edits.apply(request, null));
        if (byName.containsKey(settings.name())) {
            throw new ConflictException("There is an integration named " + settings.name() + " already.");
        }
        if (byName.size() >= MAX_INTEGRATIONS) {
            throw new ConflictException("A node has at most " + MAX_INTEGRATIONS + " integrations. Delete one first.");
        }
        Integration integration = register(new Definition(settings, Home.API, null));
        integration.start();
        return integration;
    }

    synchronized Integration edit(String name, JsonNode request) {
        Integration integration = get(name);
        requireHome(integration, Set.of(Home.API));
        Fields fields = Edits.apply(request, integration.definition().settings());
        IntegrationSettings settings = planner().read(fields);
        if (!settings.name().equals(name)) {
            throw fields.invalid("name", "cannot be changed");
        }
        integration.edit(new Definition(settings, Home.API, null));
        return integration;
    }

    synchronized void delete(String name) {
        Integration integration = get(name);
        requireHome(integration, Set.of(Home.API, Home.REMOVED_FROM_FILE));
        integration.close();
        services.store().delete(integration.id());
        byName.remove(name);
        LOG.info("Integration {} deleted", name);
    }

    private static void requireHome(Integration integration, Set<Home> allowed) {
        Definition definition = integration.definition();
        if (!allowed.contains(definition.home())) {
            throw new ConflictException("The integration " + definition.name() + " is read-only here. "
                    + switch (definition.home()) {
                        case BUILT_IN -> "Change the history settings, and restart.";
                        case REMOVED_FROM_FILE -> "Put it back in the settings file, or delete it.";
                        default -> "Change it in the settings file, and restart.";
                    });
        }
    }

    public void sample(Samples samples) {
        byName.forEach((name, integration) -> integration.status().sample(samples, name));
    }

    /** Lets healthy integrations catch up with the log for a while. What is left waits there for the next start. */
    @Override
    public synchronized void close() {
        long start = System.nanoTime();
        while (System.nanoTime() - start < CATCH_UP_LIMIT.toNanos()
                && byName.values().stream().anyMatch(Integration::isCatchingUp)) {
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
        saving.close();
        byName.values().forEach(Integration::stop);
        byName.values().forEach(Integration::close);
    }
}
