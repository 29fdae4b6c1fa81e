package dev.millrace.server.internal.integrations;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.core.internal.Once;
import dev.millrace.core.internal.connector.Connectors;
import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.connector.SinkPlan;
import dev.millrace.core.internal.connector.SinkRequest;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.destination.ForwardTarget;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.server.internal.integrations.Definition.Home;
import dev.millrace.server.internal.query.Embedded;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.automatic.AutomaticRows;
import dev.millrace.sql.internal.automatic.Origin;
import dev.millrace.sql.internal.automatic.TableAndEvents;
import dev.millrace.sql.internal.automatic.TableNames;
import dev.millrace.sql.internal.template.TemplateRows;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the code for an integration's two ends. It opens nothing. */
public final class Planner {
    /** Stands for an id while nothing is run. */
    static final String TRIAL = "trial";

    private final String node;
    private final @Nullable BrokerNode broker;
    private final Embedded embedded;
    private final Supplier<Connectors> connectors = new Once<>(Connectors::load);

    /** With no broker, it can validate and probe but run nothing. */
    public Planner(String node, @Nullable BrokerNode broker, Embedded embedded) {
        this.node = node;
        this.broker = broker;
        this.embedded = embedded;
    }

    /** The integrations in the settings file, all checked. */
    public static List<Definition> fromFile(Settings settings) {
        Planner planner =
                new Planner(settings.node(), null, new Embedded(settings.dataDirectory(), settings.embedded()));
        Map<String, Definition> byName = new LinkedHashMap<>();
        for (Fields fields : settings.integrations()) {
            IntegrationSettings read = planner.read(fields);
            if (byName.put(read.name(), new Definition(read, Home.FILE, null)) != null) {
                throw fields.invalid("name", "repeats " + read.name() + ", the name of an earlier integration");
            }
        }
        return List.copyOf(byName.values());
    }

    /** Throws an error that names the field at fault, unless the integration could run. */
    IntegrationSettings read(Fields fields) {
        IntegrationSettings settings = IntegrationSettings.read(fields);
        new IntegrationRules(this).check(settings, fields);
        return settings;
    }

    /** Whether a connector knows the scheme. */
    boolean canForwardTo(String uri) {
        return connectors.get().handles(uri);
    }

    /** For an integration whose source is not the log. */
    SourcePlan source(IntegrationSettings settings, String id) {
        return connectors.get().source(settings.from(), new SourceRequest(null, id, node, true));
    }

    Target target(Definition definition) {
        IntegrationSettings settings = definition.settings();
        if (!SqlWriter.handles(settings.destination().uri())) {
            return new ForwardTarget(
                    (cursorId, pass) -> forwarding(settings, cursorId, pass).endpoint());
        }
        LazyDestination destination = new LazyDestination(settings.name(), settings.destination(), embedded);
        BuiltIn builtIn = definition.builtIn();
        return new SqlTarget(destination, builtIn == null ? new Once<>(() -> rows(settings)) : builtIn::rows);
    }

    /** A template whose trigger is not selected is neither checked nor run. */
    Rows rows(IntegrationSettings settings) {
        Rows templates = TemplateRows.parse(
                settings.destination(),
                settings.wantsMessages() ? settings.sql() : null,
                settings.events().isEmpty() ? null : settings.eventsSql(),
                placeholders(settings));
        if (settings.table() == null || !settings.wantsMessages()) {
            return templates;
        }
        Rows table = new AutomaticRows(
                TableNames.parse(settings.table(), settings.destination()),
                settings.readsTheLog() ? Origin.BROKER : Origin.SOURCE,
                settings.readsTheLog()
                        ? Format.JSON
                        : source(settings, TRIAL).run().format(),
                TopicSelector.parse(settings.topics(), settings.exclude()));
        return settings.events().isEmpty() ? table : new TableAndEvents(table, templates);
    }

    SinkPlan forwarding(IntegrationSettings settings, String cursorId, Target.Pass pass) {
        SqlSettings to = settings.destination();
        boolean inLogOrder = settings.readsTheLog() && pass != Target.Pass.RETRY;
        return connectors
                .get()
                .sink(
                        to.uri(),
                        new SinkRequest(
                                cursorId,
                                inLogOrder,
                                node,
                                broker == null ? TRIAL : broker.id(),
                                placeholders(settings),
                                to.username(),
                                to.password(),
                                broker == null ? null : broker::publish));
    }

    private Placeholders placeholders(IntegrationSettings settings) {
        return new Placeholders(
                settings.name(), TopicSelector.parse(settings.topics(), settings.exclude()), settings.metadata(), node);
    }
}
