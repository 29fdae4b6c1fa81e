package dev.millrace.bench.internal;

import dev.millrace.testkit.Database;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.TcpProxy;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A healthy destination, with and without one that refuses connections and one that never answers. */
final class IsolationScenario {
    private final int rows;

    IsolationScenario(Setup setup) {
        rows = setup.size(1_000_000);
    }

    Scenario scenario() {
        return new Scenario(
                "isolation",
                "First publish to last row in PostgreSQL, while two other destinations are dead",
                Unit.ROWS,
                List.of(
                        new Entrant("Beside the dead", this::besideTheDead),
                        new Entrant("Alone", resources -> LandingPlaces.templates(resources, rows, 1))));
    }

    private Trial besideTheDead(Resources resources) {
        Database database = LandingPlaces.postgres(resources);
        LandingPlaces.createTable(database, "healthy");
        TcpProxy silent = resources.own(TcpProxy.to(database.port()));
        silent.freeze();
        MillraceProcess node = LandingPlaces.start(
                Brokers.millrace(resources),
                List.of(
                        LandingPlaces.template("healthy", database),
                        LandingPlaces.template("refused", database.through(Ports.free())),
                        LandingPlaces.template("unanswered", database.through(silent.port()))));
        Landing landing = new Landing(
                node.mqttPort(),
                rows,
                LandingPlaces.filling(node, database, List.of("healthy"))
                        .alsoChecking(
                                totals -> List.of("refused", "unanswered").forEach(name -> requireStuck(node, name))));
        landing.warmUp();
        // Between its runs the node is stopped, or whatever the dead ones cost would slow the other entrant too.
        node.process().freeze();
        return Trial.cold(() -> {
            node.process().thaw();
            double rate = landing.measure();
            node.process().freeze();
            return rate;
        });
    }

    private static void requireStuck(MillraceProcess node, String integration) {
        JsonNode status =
                node.api().get("/api/integrations/" + integration).orFail().get("status");
        if (status.get("processed").asLong() > 0 || status.get("lag").asLong() == 0) {
            throw new IllegalStateException(integration + " should have a backlog and no rows, but is " + status);
        }
    }
}
