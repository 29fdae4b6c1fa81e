package dev.millrace.server.simulation;

import dev.millrace.broker.internal.feed.Gap;
import dev.millrace.broker.internal.protocol.Engine;
import dev.millrace.broker.internal.simulation.FaithfulClient;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import java.time.Duration;

/** A node that was restored from a backup while its original runs on. It has a publisher of its own. */
final class Twin {
    final SimulatedBroker broker;
    final Ledger ledger = new Ledger();
    final SimulatedIntegration integration;
    final FaithfulClient publisher;

    private int published;

    Twin(
            SimulatedBroker original,
            Ledger originals,
            SimulatedDisk backup,
            SimulatedIntegration.Stored stored,
            UnreliableDatabase database) {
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
        int draw = broker.random.nextInt(20);
        if (draw < 5) {
            publish();
        } else if (draw < 12) {
            work();
        } else if (draw < 19) {
            integration.step();
        } else {
            integration.abandon();
            broker.crashAndRestart();
            ledger.read(broker);
            integration.start();
        }
    }

    void publish() {
        String payload = "twin " + ++published + " ".repeat(broker.random.nextInt(600));
        publisher.publish("plain", payload + (broker.random.nextInt(15) == 0 ? UnreliableDatabase.BAD : ""), 2);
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
