package dev.millrace.server.internal.integrations;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.pipeline.PipelineThread;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.integrations.internal.EntryLog;
import dev.millrace.integrations.internal.Integration;
import dev.millrace.integrations.internal.IntegrationContext;
import dev.millrace.integrations.internal.IntegrationStatus;
import dev.millrace.integrations.internal.store.IntegrationCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.Delete;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.Revisions;
import dev.millrace.server.internal.integrations.Definition.Home;
import dev.millrace.server.internal.metrics.Samples;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.shape.internal.series.ListeningTime;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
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

    private static final String REMOVAL_NOTICE = "it is no longer in the settings file, so it is disabled";

    private final IntegrationTables store;
    private final IntegrationContext context;
    private final Planner planner;
    private final NavigableMap<String, Integration<PlannedDefinition>> byName = new ConcurrentSkipListMap<>();
    private final Periodic saving;

    /** Brings the stored integrations in line with those that the file and Millrace itself declare. */
    public Integrations(
            List<Definition> declared, ControlStore control, EntryLog log, Planner planner, InstantSource clock) {
        this.store = new IntegrationTables(control);
        this.context = new IntegrationContext(
                log, store, PipelineThread::start, clock, ListeningTime::steadyMillis, UUID::randomUUID);
        this.planner = planner;
        store.apply(load(declared));
        saving = new Periodic(
                "store the integrations' positions",
                SAVE_INTERVAL,
                () -> byName.values().forEach(Integration::save));
    }

    private List<IntegrationCommand> load(List<Definition> declared) {
        List<IntegrationCommand> commands = new ArrayList<>();
        Map<String, Definition> unseen = new LinkedHashMap<>();
        declared.forEach(definition -> unseen.put(definition.name(), definition));
        for (IntegrationTables.Stored stored : store.all()) {
            Definition was = definitionOf(stored);
            Definition now = Objects.requireNonNullElseGet(unseen.remove(was.name()), () -> undeclared(was));
            Integration<PlannedDefinition> integration =
                    Integration.reopen(stored.id(), plan(was), stored.progress(), plan(now), context, commands);
            byName.put(now.name(), integration);
            if (now.home() == Home.REMOVED_FROM_FILE && was.home() == Home.FILE) {
                commands.add(integration.events().announce("notice", REMOVAL_NOTICE, null));
            } else if (now.home() != was.home()
                    || !now.settings()
                            .toJsonWithoutSecrets()
                            .equals(was.settings().toJsonWithoutSecrets())) {
                commands.add(integration.events().announce("updated", "updated from the settings", null));
            }
        }
        unseen.values().stream()
                .filter(Integrations::needsAPlace)
                .forEach(definition ->
                        byName.put(definition.name(), Integration.create(plan(definition), context, commands)));
        return commands;
    }

    /** History that was never on has no place in the log to keep. */
    private static boolean needsAPlace(Definition definition) {
        return definition.isEnabled() || definition.home() != Home.BUILT_IN;
    }

    /**
     * Does what a start does with the declared integrations, and leaves unchanged ones at work. Those that change first
     * land what is in the log now. If one cannot, and rows would be lost or doubled, it throws and nothing has changed.
     *
     * @param accepted runs once the integrations can no longer be refused, and before any has changed
     * @return what befell each
     */
    public synchronized Map<String, String> redeclare(List<Definition> declared, Runnable accepted) {
        Map<String, String> outcome = new TreeMap<>();
        List<Redeclaration> changes = changes(declared);
        List<Definition> additions = additions(declared);
        try (Handover handover = new Handover(changes, additions, context.log())) {
            awaitWhile(handover::isWorthWaitingFor);
            handover.requireSafe();
            accepted.run();
            for (Definition definition : additions) {
                add(definition, handover.startOf(definition));
                outcome.put(definition.name(), "added");
            }
            for (Redeclaration change : changes) {
                change.integration().edit(plan(change.now()));
                if (change.isRemoval()) {
                    change.integration().events().add("notice", REMOVAL_NOTICE);
                }
                outcome.put(change.now().name(), change.describe());
            }
        }
        outcome.keySet().removeIf(name -> get(name).plan().isBuiltIn());
        return outcome;
    }

    /** Those that give topics up come last, since a message at QoS 0 is logged only while some integration wants it. */
    private List<Redeclaration> changes(List<Definition> declared) {
        Map<String, Definition> named =
                declared.stream().collect(Collectors.toMap(Definition::name, Function.identity()));
        return byName.values().stream()
                .map(integration -> {
                    Definition was = integration.plan().definition();
                    return new Redeclaration(integration, was, named.getOrDefault(was.name(), undeclared(was)));
                })
                .filter(Redeclaration::isChange)
                .sorted(Comparator.comparing(Redeclaration::isRemoval).thenComparing(Redeclaration::mayNarrow))
                .toList();
    }

    private List<Definition> additions(List<Definition> declared) {
        return declared.stream()
                .filter(definition -> !byName.containsKey(definition.name()) && needsAPlace(definition))
                .toList();
    }

    /** Those that were made through the API. */
    public static List<Definition> fromApi(ControlStore control) {
        return new IntegrationTables(control)
                .all().stream()
                        .map(Integrations::definitionOf)
                        .filter(definition -> definition.home() == Home.API)
                        .toList();
    }

    private static Definition definitionOf(IntegrationTables.Stored stored) {
        return new Definition(
                IntegrationSettings.read(Fields.of(Json.MAPPER.readTree(stored.settings()))),
                Home.valueOf(stored.home()),
                null);
    }

    private PlannedDefinition plan(Definition definition) {
        return new PlannedDefinition(definition, planner);
    }

    private static Definition undeclared(Definition stored) {
        return stored.home() == Home.FILE ? new Definition(stored.settings(), Home.REMOVED_FROM_FILE, null) : stored;
    }

    /** Returns once each one holds its place in the log. */
    public void start() {
        byName.values().forEach(Integration::start);
    }

    Planner planner() {
        return planner;
    }

    IntegrationTables store() {
        return store;
    }

    /** In order of name. */
    Collection<Integration<PlannedDefinition>> after(@Nullable String name) {
        return (name == null ? byName : byName.tailMap(name, false)).values();
    }

    Optional<Integration<PlannedDefinition>> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    Integration<PlannedDefinition> get(String name) {
        return find(name)
                .orElseThrow(() -> new NotFoundException("There is no integration named " + quote(name) + "."));
    }

    synchronized Integration<PlannedDefinition> create(JsonNode request) {
        Fields fields = Edits.apply(request, null);
        IntegrationSettings settings = planner().read(fields);
        if (byName.containsKey(settings.name())) {
            throw new ConflictException("There is an integration named " + settings.name() + " already.");
        }
        if (byName.size() >= MAX_INTEGRATIONS) {
            throw new ConflictException("A node has at most " + MAX_INTEGRATIONS + " integrations. Delete one first.");
        }
        planner().requireNoConflict(settings, fields);
        planner().requireSeeking(settings, fields);
        return add(new Definition(settings, Home.API, null), null);
    }

    private Integration<PlannedDefinition> add(Definition definition, @Nullable String start) {
        List<IntegrationCommand> commands = new ArrayList<>();
        Integration<PlannedDefinition> integration = start == null
                ? Integration.create(plan(definition), context, commands)
                : Integration.createAt(start, plan(definition), context, commands);
        store.apply(commands);
        byName.put(definition.name(), integration);
        integration.start();
        return integration;
    }

    synchronized Integration<PlannedDefinition> edit(String name, JsonNode request) {
        Integration<PlannedDefinition> integration = get(name);
        requireHome(integration, Set.of(Home.API));
        Revisions.require(
                request.hasNonNull("revision") ? request.get("revision").asString("") : null,
                revisionOf(integration.id(), integration.plan().definition()),
                "The integration " + name);
        Fields fields = Edits.apply(request, integration.plan().definition().settings());
        IntegrationSettings settings = planner().read(fields);
        if (!settings.name().equals(name)) {
            throw fields.invalid("name", "cannot be changed");
        }
        planner().requireNoConflict(settings, fields);
        planner().requireSeeking(settings, fields);
        integration.edit(plan(new Definition(settings, Home.API, null)));
        return integration;
    }

    /** The count of edits stands in for the secrets. */
    String revisionOf(String id, Definition definition) {
        return Revisions.of(id, definition.settings().toJsonWithoutSecrets(), store.edits(id));
    }

    synchronized void delete(String name) {
        Integration<PlannedDefinition> integration = get(name);
        requireHome(integration, Set.of(Home.API, Home.REMOVED_FROM_FILE));
        integration.close();
        store.apply(new Delete(integration.id()));
        byName.remove(name);
        LOG.info("Integration {} deleted", name);
    }

    private static void requireHome(Integration<PlannedDefinition> integration, Set<Home> allowed) {
        Definition definition = integration.plan().definition();
        if (!allowed.contains(definition.home())) {
            throw new ConflictException("The integration " + definition.name() + " is read-only here. "
                    + switch (definition.home()) {
                        case BUILT_IN -> "Change the history settings, and reload.";
                        case REMOVED_FROM_FILE -> "Put it back in the settings file, or delete it.";
                        default -> "Change it in the settings file, and reload.";
                    });
        }
    }

    public void sample(Samples samples) {
        byName.forEach((name, integration) -> sample(integration.status(), name, samples));
    }

    private static void sample(IntegrationStatus status, String name, Samples samples) {
        String[] label = {"integration", name};
        samples.counter("millrace_integration_processed", "Records stored.", status.processed(), label);
        samples.counter("millrace_integration_errors", "Records that were refused.", status.errors(), label);
        samples.counter("millrace_integration_filtered", "Records that shaping left out.", status.filtered(), label);
        samples.gauge("millrace_integration_dead_letters", "Dead letters kept.", status.deadLetters(), label);
        Long lag = status.lag();
        if (lag != null) {
            samples.gauge("millrace_integration_lag", "Entries waiting to be stored.", lag, label);
        }
        for (String each : IntegrationStatus.STATES) {
            int value = each.equals(status.state()) ? 1 : 0;
            samples.gauge("millrace_integration_state", "1 for its state.", value, "integration", name, "state", each);
        }
    }

    private static void awaitWhile(BooleanSupplier catchingUp) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < CATCH_UP_LIMIT.toNanos() && catchingUp.getAsBoolean()) {
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
    }

    /** Lets healthy integrations catch up with the log for a while. What is left waits there for the next start. */
    @Override
    public synchronized void close() {
        awaitWhile(() -> byName.values().stream().anyMatch(Integration::isCatchingUp));
        saving.close();
        byName.values().forEach(Integration::stop);
        byName.values().forEach(Integration::close);
    }
}
