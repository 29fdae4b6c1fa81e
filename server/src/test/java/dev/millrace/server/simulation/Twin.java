package dev.millrace.server.simulation;

import dev.millrace.broker.internal.protocol.Engine;
import dev.millrace.broker.internal.simulation.FaithfulClient;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.core.internal.pipeline.Gap;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import java.time.Duration;
import java.util.List;

/** A node that was restored from a backup while its original runs on. It has a publisher of its own. */
final class Twin {
    final SimulatedBroker broker;
    final LoggedMessages ledger = new LoggedMessages();
    final SimulatedIntegration integration;
    final FaithfulClient publisher;

    private final UnreliableDatabase database;
    private int published;

    Twin(
            SimulatedBroker original,
            LoggedMessages originals,
            SimulatedDisk backup,
            List<RecordedStore.Recorded> stored,
            UnreliableDatabase database) {
        this.database = database;
        broker = new SimulatedBroker(original.random.nextLong());
        broker.disk = backup.copy();
        broker.logSettings = original.logSettings;
        broker.clock.jump(Duration.between(broker.clock.instant(), original.clock.instant()));
        broker.start();
        ledger.read(broker);
        long fork = broker.log().synced();
        integration = new SimulatedIntegration(broker, database, gap -> {
            ledger.gapReported(gap);
            // What it passes of the shared records, it passes for both.
            originals.gapReported(new Gap(Math.min(gap.from(), fork), Math.min(gap.to(), fork)));
        });
        integration.restore(stored);
        integration.start();
        publisher = new FaithfulClient(broker, "twin");
    }

    void act() {
        int draw = broker.random.nextInt(22);
        if (draw < 5) {
            publish();
        } else if (draw < 12) {
            work();
        } else if (draw < 19) {
            integration.stepAny();
        } else if (draw < 21) {
            integration.retry();
        } else {
            broker.crashAndRestart();
            ledger.read(broker);
            integration.start();
        }
    }

    void publish() {
        String payload = "twin " + ++published + " ".repeat(broker.random.nextInt(600));
        publisher.publish("plain", payload + (broker.random.nextInt(15) == 0 ? database.badEnding() : ""), 2);
    }

    /** One round of the publisher and the broker. Returns whether they have more to do. */
    boolean work() {
        boolean busy = publisher.react();
        busy |= broker.turn();
        busy |= broker.sync();
        ledger.read(broker);
        broker.clock.advance(Duration.ofMillis(Engine.TICK_MILLIS));
        broker.engine().tick();
        return busy || publisher.unfinished() > 0 || broker.log().full();
    }
}
